#include <algorithm>
#include <cmath>
#include <vector>

#include "filbert/checks.h"
#include "filbert/errors.h"
#include "latent/problem.h"
#include "prediction/dependent/dependent_rows.h"
#include "prediction/laplace_loo.h"
#include "prediction/own_elements.h"
#include "prediction/pareto.h"
#include "prediction/row_likelihoods.h"
#include "support/special.h"

namespace filbert {
namespace {

struct RowScore {
  double fitted = 0;    // log p(y | all rows)
  double left_out = 0;  // log p(y | the other rows)
  double pareto_k = 0;
};

std::vector<RowScore> importance_scores(const Model& model, const DrawSet& draws, int part,
                                        const RunOptions& run) {
  const std::vector<double>& weights = model.problem().observed.weights_of_part(part);
  const IntegratedRows integrated = integrate_own_elements(model, draws, part, run);
  std::vector<RowScore> scores(weights.size());
  for_row_likelihoods(model, draws, part, run, [&](int row, std::span<double> values) {
    RowScore& score = scores[row];
    score.fitted = log_sum_exp(values) - std::log(draws.size());
    if (const auto own = std::ranges::lower_bound(integrated.rows, row);
        own != integrated.rows.end() && *own == row) {
      const std::size_t place = own - integrated.rows.begin();
      as_vector(values) += as_const_vector(
          std::span(integrated.gains).subspan(place * values.size(), values.size()));
    }
    const double removed = std::min(weights[row], 1.0);
    std::vector<double> log_weights(values.size());
    std::ranges::transform(values, log_weights.begin(),
                           [&](double value) { return -removed * value; });
    score.pareto_k = smooth_log_weights(log_weights);
    score.left_out = log_weighted_mean(values, log_weights);
  });
  return scores;
}

// A row's true k is at least its leverage. The estimate is noisy, and where it comes out low by
// luck the score is too good, so rows well below the limit are looked at too.
void replace_heavy_tails(const Problem& problem, const DrawSet& draws, int part,
                         const RunOptions& run, int first_row, std::span<RowScore> scores,
                         Loo& loo) {
  constexpr double kSuspectK = 0.35;
  constexpr double kHighLeverage = 0.5;  // from here on the weights have no variance
  const double limit = pareto_k_limit(draws.size());
  std::vector<int> suspects;
  for (int row = 0; row < std::ssize(scores); ++row) {
    if (!(scores[row].pareto_k <= std::min(limit, kSuspectK))) suspects.push_back(row);
  }
  const std::vector<LeftOut> found = laplace_loo(problem, draws, part, suspects, run);
  for (std::size_t k = 0; k < suspects.size(); ++k) {
    RowScore& score = scores[suspects[k]];
    if (score.pareto_k <= limit && found[k].leverage < kHighLeverage) continue;
    score.left_out = found[k].log_density;
    loo.approximated.push_back(first_row + suspects[k]);
    if (!found[k].reliable) loo.unreliable.push_back(first_row + suspects[k]);
  }
}

}  // namespace

double standard_error_of_sum(std::span<const double> pointwise, std::span<const double> weights) {
  if (pointwise.size() != weights.size()) throw InputError("Each row needs a value and a weight.");
  const auto copies = [&](std::size_t k) { return std::max(weights[k], 1.0); };
  double sum = 0;
  double count = 0;
  for (std::size_t k = 0; k < pointwise.size(); ++k) {
    sum += pointwise[k];
    count += copies(k);
  }
  double squares = 0;
  for (std::size_t k = 0; k < pointwise.size(); ++k) {
    squares += copies(k) * std::pow(pointwise[k] / copies(k) - sum / count, 2);
  }
  return std::sqrt(squares);
}

Loo loo(const Model& model, const Draws& draws, const RunOptions& run, std::optional<int> part) {
  const DrawSet all(model.design(), draws);
  const std::vector<ModelPart>& parts = model.design().spec().parts;
  if (part && (*part < 0 || *part >= std::ssize(parts))) throw InputError("There is no such part.");
  if (has_dependent_rows(model.problem())) return dependent_loo(model.problem(), all, run);
  Loo result;
  std::vector<double> counted_weights;
  for (int index = 0, first = 0; index < std::ssize(parts); first += parts[index++].rows) {
    if (part.value_or(index) != index) continue;
    const std::vector<double>& weights = model.problem().observed.weights_of_part(index);
    std::vector<RowScore> scores = importance_scores(model, all, index, run);
    replace_heavy_tails(model.problem(), all, index, run, first, scores, result);
    for (int row = 0; row < std::ssize(weights); ++row) {
      if (weights[row] == 0) continue;
      result.rows.push_back(first + row);
      counted_weights.push_back(weights[row]);
      result.pointwise.push_back(weights[row] * scores[row].left_out);
      result.pareto_k.push_back(scores[row].pareto_k);
      result.elpd += result.pointwise.back();
      result.effective_parameters += weights[row] * (scores[row].fitted - scores[row].left_out);
    }
  }
  result.se = standard_error_of_sum(result.pointwise, counted_weights);
  return result;
}

}  // namespace filbert
