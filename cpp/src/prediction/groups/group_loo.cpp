// With p(theta) = p(y of the group | the other rows, theta), the group's score is 1 / E[1 / p] over
// the posterior. The ratio of two Laplace marginals gives p / c, where c is the group's remainder.
// The score is then E[c] over the posterior without the group, divided by E[c / p]. That is linear
// in c, so a few draws at each theta are enough for it.

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>

#include "filbert/checks.h"
#include "filbert/errors.h"
#include "filbert/memory.h"
#include "prediction/dependent/dependent_rows.h"
#include "prediction/groups/remainders.h"
#include "prediction/laplace_loo.h"
#include "prediction/pareto.h"
#include "prediction/row_likelihoods.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

// The draws of theta are as many as a few seconds allow, within these limits.
constexpr double kGroupWork = 2e7;
constexpr double kFewestPoints = 100;
constexpr double kMostPoints = 1000;
constexpr int kPointsInRun = 25;  // each starts from the mode of the one before
constexpr int kRemainderPairs = 4000;
// A score is unreliable if its weights over theta leave fewer effective draws than this,
constexpr double kFewestEffectivePoints = 20;
// or less than this share of them and have a heavy tail. Even weights can have any k.
constexpr double kEvenShare = 0.3;
// It is also unreliable if the relative standard error of its remainder is above this.
constexpr double kRoughRemainder = 0.2;

// The responses that count, by group.
std::vector<std::vector<int>> members_of(const Problem& problem, std::span<const int> groups) {
  const int responses = problem.layout.responses;
  if (std::ssize(groups) != responses || std::ranges::min(groups) < -1 ||
      std::ranges::max(groups) >= responses) {
    throw InputError(
        text("groups must have, for each of the ", responses, " rows, a number below that or -1."));
  }
  const ModelSpec& spec = problem.structure.spec;
  std::vector<std::vector<int>> members(std::ranges::max(groups) + 1);
  std::vector<int> first_of_stratum(spec.strata.empty() ? 0 : std::ranges::max(spec.strata) + 1,
                                    -1);
  for (int part = 0, row = 0; part < std::ssize(spec.parts); ++part) {
    for (const double weight : problem.observed.weights_of_part(part)) {
      if (weight > 0 && groups[row] >= 0) members[groups[row]].push_back(row);
      if (weight > 0 && !spec.strata.empty()) {
        int& first = first_of_stratum[spec.strata[row]];
        if (first < 0) first = row;
        if (groups[first] != groups[row])
          throw RowError("groups", "splits a stratum, which must be left out whole", {row});
      }
      ++row;
    }
  }
  return members;
}

std::unique_ptr<Problem> without_rows(const Problem& problem, const std::vector<int>& rows) {
  Response response = problem.response;
  for (const int row : rows) response.values[row] = std::numeric_limits<double>::quiet_NaN();
  try {
    return std::make_unique<Problem>(problem, std::move(response));
  } catch (const InputError& error) {
    throw RowError("groups", text("cannot be left out. Without it: ", error.what()), rows);
  }
}

// Evenly spaced draws; one, if they all have the same theta.
std::vector<int> choose_points(const Problem& problem, const DrawSet& draws, std::size_t groups) {
  const double affordable = kGroupWork / evaluation_work(problem) / static_cast<double>(groups);
  const auto count = std::min<std::int64_t>(
      draws.size(), std::llround(std::clamp(affordable, kFewestPoints, kMostPoints)));
  std::vector<int> points;
  for (std::int64_t k = 0; k < count; ++k)
    points.push_back(static_cast<int>(k * draws.size() / count));
  const auto as_first = [&](int draw) {
    return std::ranges::equal(draws.parameters(draw), draws.parameters(0));
  };
  if (std::ranges::all_of(points, as_first)) points.resize(1);
  return points;
}

// The fit to all rows, at each point.
struct WholeFit {
  WholeFit(const Problem& problem, const DrawSet& draws, std::span<const int> points,
           std::span<const int> groups, const RunOptions& run, Progress& progress)
      : pairs(static_cast<int>(kRemainderPairs / std::ssize(points))),
        log_marginals(points.size()),
        remainders(points.size()) {
    const int group_count = std::ranges::max(groups) + 1;
    const auto count = std::ssize(points);
    std::vector<int> anchors((count + kPointsInRun - 1) / kPointsInRun);
    progress.run(std::ssize(anchors), resolve_threads(run.threads), [&](std::int64_t task, int) {
      Laplace laplace(problem, {}, 1, &progress);
      for (auto k = task * kPointsInRun; k < std::min(count, (task + 1) * kPointsInRun); ++k) {
        log_marginals[k] = evaluate_at(draws, points[k], laplace);
        Random random = noise_stream(run.seed, Noise::kRemainders, k);
        remainders[k] = sample_remainders(laplace, groups, group_count, pairs, random);
      }
      anchors[task] = laplace.anchored() ? 1 : 0;
    });
    anchored = std::ranges::max(anchors) > 0;
  }

  int pairs;  // of draws for the remainders at each point
  std::vector<double> log_marginals;
  std::vector<Remainders> remainders;
  bool anchored = false;
};

struct GroupScore {
  double left_out = 0;
  double pareto_k = Fit::kNone;
  bool reliable = true;
};

GroupScore score_group(std::span<const double> log_ratios, const WholeFit& whole, int group) {
  const auto count = static_cast<double>(log_ratios.size());
  GroupScore score;
  std::vector<double> log_weights(log_ratios.size());
  as_vector(log_weights) = -as_const_vector(log_ratios);
  if (count > 1) score.pareto_k = smooth_log_weights(log_weights);
  const double log_total = log_sum_exp(log_weights);
  double remainder = 0;
  double variance = 0;
  double squares = 0;
  for (std::size_t k = 0; k < log_weights.size(); ++k) {
    const double weight = std::exp(log_weights[k] - log_total);
    const Remainders& own = whole.remainders[k];
    remainder += weight * own.mean[group];
    variance += weight * weight * own.mean_square[group] / (2 * whole.pairs);
    squares += weight * weight;
  }
  score.left_out = log_weighted_mean(log_ratios, log_weights) + std::log(remainder);
  const double effective = 1 / squares;
  const bool heavy =
      effective < kEvenShare * count && score.pareto_k > pareto_k_limit(static_cast<int>(count));
  score.reliable = (count == 1 || (effective >= kFewestEffectivePoints && !heavy)) &&
                   std::sqrt(variance) < kRoughRemainder * remainder;
  return score;
}

// The sum over groups of log p(y of the group | all rows), for those that are `scored`.
double fitted_score(const Model& model, const DrawSet& draws, std::span<const int> groups,
                    std::span<const int> scored, RunOptions run) {
  const Problem& problem = model.problem();
  if (problem.exact_rows) return Fit::kNone;  // without noise it is infinite
  const int group_count = std::ranges::max(groups) + 1;
  require_memory(8.0 * draws.size() * group_count, "The groups' log likelihoods");
  Matrix sums = Matrix::Zero(draws.size(), group_count);
  const auto add = [&](std::size_t row, double weight, std::span<const double> values) {
    if (groups[row] >= 0) sums.col(groups[row]) += weight * as_const_vector(values);
  };
  if (has_dependent_rows(problem)) {
    const std::vector<double> all = dependent_log_likelihoods(problem, draws, run);
    for (std::size_t row = 0; row < groups.size(); ++row)
      add(row, 1, std::span(all).subspan(row * draws.size(), draws.size()));
  } else {
    run.threads = 1;  // so that the rows are added in one order
    std::size_t first = 0;
    for (int part = 0; part < std::ssize(model.design().spec().parts); ++part) {
      const std::vector<double>& weights = problem.observed.weights_of_part(part);
      for_row_likelihoods(model, draws, part, run, [&](int row, std::span<double> values) {
        add(first + row, weights[row], values);
      });
      first += weights.size();
    }
  }
  double total = 0;
  for (const int group : scored)
    total += log_sum_exp(as_span(sums.col(group))) - std::log(draws.size());
  return total;
}

}  // namespace

Loo loo_by_group(const Model& model, const Draws& draws, std::span<const int> groups,
                 const RunOptions& run) {
  const Problem& problem = model.problem();
  const DrawSet all(model.design(), draws);
  const std::vector<std::vector<int>> members = members_of(problem, groups);
  Loo result;
  for (int group = 0; group < std::ssize(members); ++group) {
    if (!members[group].empty()) result.rows.push_back(group);
  }
  if (result.rows.empty()) throw InputError("No group has a row that adds to the likelihood.");
  const std::vector<int> points = choose_points(problem, all, result.rows.size());

  Progress progress(run.progress);
  progress.begin("Leaving groups out", std::ssize(result.rows));
  const WholeFit whole(problem, all, points, groups, run, progress);
  std::vector<GroupScore> scores(result.rows.size());
  progress.run(std::ssize(scores), resolve_threads(run.threads), [&](std::int64_t task, int) {
    const int group = result.rows[task];
    const std::unique_ptr<Problem> rest = without_rows(problem, members[group]);
    Laplace laplace(*rest, {}, 1, &progress);
    std::vector<double> log_ratios = whole.log_marginals;
    for (std::size_t k = 0; k < points.size(); ++k)
      log_ratios[k] -= evaluate_at(all, points[k], laplace);
    scores[task] = score_group(log_ratios, whole, group);
    // An anchor is a prior that the model does not have.
    if (whole.anchored || laplace.anchored()) scores[task].reliable = false;
    progress.advance();
  });

  result.approximated = result.rows;
  for (std::size_t k = 0; k < scores.size(); ++k) {
    result.pointwise.push_back(scores[k].left_out);
    result.pareto_k.push_back(scores[k].pareto_k);
    result.elpd += scores[k].left_out;
    if (!scores[k].reliable) result.unreliable.push_back(result.rows[k]);
  }
  result.se = standard_error_of_sum(result.pointwise, std::vector<double>(scores.size(), 1));
  result.effective_parameters = fitted_score(model, all, groups, result.rows, run) - result.elpd;
  return result;
}

}  // namespace filbert
