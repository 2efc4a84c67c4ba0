#include "prediction/pareto.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

struct ParetoTail {
  double shape;
  double scale;

  [[nodiscard]] double quantile(double p) const {
    return scale * std::expm1(-shape * std::log1p(-p)) / shape;
  }
};

// Zhang and Stephens's (2009) estimate from increasing values: the posterior mean of b = -shape /
// scale over a grid, with the shape profiled out. The shape is then drawn a little towards 1/2.
ParetoTail fit_pareto_tail(std::span<const double> excesses) {
  const auto count = static_cast<double>(excesses.size());
  std::vector<double> terms(excesses.size());
  const auto shape_at = [&](double b) {
    std::ranges::transform(excesses, terms.begin(), [&](double excess) { return -b * excess; });
    vector_log1p(terms, terms);
    return std::reduce(terms.begin(), terms.end()) / count;
  };
  const int points = 30 + static_cast<int>(std::sqrt(count));
  const double quartile = excesses[(excesses.size() + 2) / 4 - 1];
  const auto grid = [&](int j) {
    return 1 / excesses.back() + (1 - std::sqrt(points / (j + 0.5))) / (3 * quartile);
  };
  std::vector<double> profile(points);
  for (int j = 0; j < points; ++j) {
    const double shape = shape_at(grid(j));
    profile[j] = count * (std::log(-grid(j) / shape) - shape - 1);
  }
  const double total = log_sum_exp(profile);
  double b = 0;
  for (int j = 0; j < points; ++j) b += grid(j) * std::exp(profile[j] - total);
  const double shape = shape_at(b);
  return {(count * shape + 5) / (count + 10), -shape / b};
}

}  // namespace

double smooth_log_weights(std::span<double> log_weights) {
  constexpr double kUnknown = std::numeric_limits<double>::infinity();
  const auto draws = static_cast<double>(log_weights.size());
  const auto length = static_cast<int>(std::ceil(std::min(draws / 5, 3 * std::sqrt(draws))));
  const auto finite = [](double value) { return std::isfinite(value); };
  if (length < 5 || !std::ranges::all_of(log_weights, finite)) return kUnknown;

  std::vector<double> selected(log_weights.begin(), log_weights.end());
  const auto boundary = selected.end() - length - 1;
  std::ranges::nth_element(selected, boundary);
  const double largest = *std::max_element(boundary, selected.end());
  if (largest - *boundary < 1e-9) return 0;  // the weights have a flat top, and no tail

  std::vector<std::pair<double, int>> tail;
  for (int draw = 0; draw < std::ssize(log_weights); ++draw) {
    if (log_weights[draw] > *boundary) tail.emplace_back(log_weights[draw] - largest, draw);
  }
  if (tail.size() < 5) return kUnknown;
  std::ranges::sort(tail);
  const double cutoff = std::exp(*boundary - largest);
  selected.clear();
  for (const auto& [log_weight, draw] : tail) selected.push_back(std::exp(log_weight) - cutoff);
  const ParetoTail fitted = fit_pareto_tail(selected);
  if (!std::isfinite(fitted.shape) || !(fitted.scale > 0)) return kUnknown;
  for (int rank = 0; const auto& [log_weight, draw] : tail) {
    const double smoothed =
        cutoff + fitted.quantile((rank++ + 0.5) / static_cast<double>(tail.size()));
    log_weights[draw] = largest + std::log(std::min(smoothed, 1.0));
  }
  return fitted.shape;
}

double pareto_k_limit(int draws) { return std::min(0.7, 1 - 1 / std::log10(draws)); }

double log_weighted_mean(std::span<const double> log_values, std::span<double> log_weights) {
  const double total = log_sum_exp(log_weights);
  for (std::size_t i = 0; i < log_weights.size(); ++i) log_weights[i] += log_values[i];
  return log_sum_exp(log_weights) - total;
}

}  // namespace filbert
