#include "prediction/ruled_means.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "prediction/outputs.h"
#include "prediction/sources.h"
#include "support/dense.h"

namespace filbert {
namespace {

constexpr std::size_t kDrawsForEachOfFew = 400;  // a tenth of those beyond one end of the interval
constexpr double kSpreadsInInterval = 4;
constexpr std::size_t kMostRowsExamined = 16;

// The places of the positive values, from the largest down.
std::vector<int> worst_first(const std::vector<double>& pulls) {
  std::vector<int> places;
  for (int k = 0; k < std::ssize(pulls); ++k) {
    if (pulls[k] > 0) places.push_back(k);
  }
  std::ranges::stable_sort(places, std::greater{}, [&](int k) { return pulls[k]; });
  return places;
}

// The rows of ruled groups that are ruled themselves, or else the one that varies most.
std::vector<int> ruling_rows(Outputs& outputs, const PredictOptions& options,
                             const std::vector<double>& group_pulls) {
  const auto weight = [&](int row) {
    return options.weights.empty() ? 1 : std::abs(options.weights[row]);
  };
  std::vector<int> members;
  for (int row = 0; row < std::ssize(options.groups); ++row) {
    if (group_pulls[options.groups[row]] > 0 && weight(row) > 0) members.push_back(row);
  }
  std::vector<double> pulls(options.groups.size());
  std::vector<double> sds(pulls.size());
  outputs.send_rows(members, [&](int row, std::span<double> values) {
    const Summary summary = summarise_output(values);
    pulls[row] = weight(row) * pull_of_few_draws(values, summary);
    sds[row] = weight(row) * summary.sd;
  });
  std::vector<int> rows = worst_first(pulls);
  if (rows.empty()) rows.push_back(static_cast<int>(std::ranges::max_element(sds) - sds.begin()));
  return rows;
}

// What one term, or one coefficient, adds to a row's linear predictor in each draw.
struct Contribution {
  std::size_t source;
  int row;
  int first;  // its entries in the source's matrix
  int end;
  Vector draws;
};

std::vector<Contribution> contributions_to(std::span<const int> rows, const DrawSet& draws,
                                           const std::vector<EtaSource>& sources,
                                           const RunOptions& run) {
  Progress progress(run.progress);
  std::vector<Contribution> all;
  for (std::size_t k = 0; k < sources.size(); ++k) {
    const SparseMatrix& matrix = *sources[k].matrix;
    const std::size_t before = all.size();
    for (const int row : rows) {
      const int end = matrix.starts[row + 1];
      const int width = sources[k].term == EtaSource::kCoefficients ? 1 : end - matrix.starts[row];
      for (int at = matrix.starts[row]; at < end; at += width) {
        all.push_back({k, row, at, at + width, Vector::Zero(draws.size())});
      }
    }
    const auto make_worker = [&] { return SourceValues(draws, sources[k], run.seed); };
    const auto add_draw = [&](SourceValues& worker, int draw) {
      const auto values = worker.at(draw);
      for (Contribution& own : std::span(all).subspan(before)) {
        for (int at = own.first; at < own.end; ++at) {
          own.draws[draw] += matrix.values[at] * values[matrix.indices[at]];
        }
      }
      progress.advance(0);
    };
    draws.for_each(progress, resolve_threads(run.threads), make_worker, add_draw);
  }
  return all;
}

// A row is blamed on the contribution that has the largest covariance with their total. Its own
// variance would not do, since much of that may cancel against another's.
void find_causes(RuledMeans& found, const DrawSet& draws, const PredictionRows& rows,
                 const RunOptions& run) {
  const RowSources gathered(draws.design(), rows);
  const std::vector<EtaSource>& sources = gathered.sources;
  const auto examined = std::span(found.rows).first(std::min(found.rows.size(), kMostRowsExamined));
  const std::vector<Contribution> all = contributions_to(examined, draws, sources, run);
  for (const int row : examined) {
    Vector total = Vector::Zero(draws.size());
    for (const Contribution& own : all) {
      if (own.row == row) total += own.draws;
    }
    total.array() -= total.mean();
    const auto largest = std::ranges::max_element(all, {}, [&](const Contribution& own) {
      return own.row == row ? own.draws.dot(total) : -HUGE_VAL;
    });
    if (largest == all.end()) continue;
    const EtaSource& source = sources[largest->source];
    const bool is_term = source.term != EtaSource::kCoefficients;
    std::vector<int>& causes = is_term ? found.terms : found.coefficients;
    const int cause =
        is_term ? source.term : source.first_coefficient + source.matrix->indices[largest->first];
    if (std::ranges::find(causes, cause) == causes.end()) causes.push_back(cause);
  }
}

}  // namespace

double pull_of_few_draws(std::span<double> draws, const Summary& summary) {
  if (!std::isfinite(summary.median)) return 0;
  if (std::isinf(summary.mean)) return HUGE_VAL;
  const double spread = (summary.upper - summary.lower) / kSpreadsInInterval;
  const auto few = draws.first(std::max<std::size_t>(1, draws.size() / kDrawsForEachOfFew));
  // A share p of the draws moves the mean by about sqrt(p) sds at most, which settles nearly all.
  const double share = static_cast<double>(few.size()) / static_cast<double>(draws.size());
  if (2 * std::sqrt(share) * summary.sd < spread) return 0;
  const auto departure = [&](double value) { return std::abs(value - summary.median); };
  std::ranges::nth_element(draws, draws.begin() + std::ssize(few), std::greater{}, departure);
  double pull = 0;
  for (const double value : few) pull += departure(value) / static_cast<double>(draws.size());
  return pull > spread ? pull : 0;
}

RuledMeans trace_ruled_means(const DrawSet& draws, const PredictionRows& rows,
                             PredictOptions options, std::vector<double> pulls) {
  const bool bounded = draws.design().spec().parts[rows.part].family->traits().link ==
                           FamilyTraits::Link::kProbability &&
                       options.kind != PredictOptions::Kind::kLink &&
                       options.kind != PredictOptions::Kind::kParameter;
  if (bounded || worst_first(pulls).empty()) return {};
  const bool simulated = options.kind == PredictOptions::Kind::kResponse;
  if (simulated) options.kind = PredictOptions::Kind::kMean;
  Outputs outputs(draws, rows, options);
  // A rare event is a few draws too, but its expected value need not be.
  if (simulated) {
    outputs.send([&](int output, std::span<double> values) {
      if (pulls[output] > 0) pulls[output] = pull_of_few_draws(values, summarise_output(values));
    });
  }
  RuledMeans found{.outputs = worst_first(pulls), .rows = {}, .terms = {}, .coefficients = {}};
  if (found.outputs.empty()) return found;
  found.rows = outputs.grouped() ? ruling_rows(outputs, options, pulls) : found.outputs;
  find_causes(found, draws, rows, options.run);
  return found;
}

}  // namespace filbert
