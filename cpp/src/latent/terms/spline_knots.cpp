#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "filbert/errors.h"
#include "filbert/smooths.h"
#include "latent/terms/margin.h"
#include "latent/terms/times.h"
#include "support/text.h"

// Quantiles leave a long tail without knots, and even spacing leaves the bulk without any. So the
// knots share out the cube roots of the gaps between values, which is between the two.

namespace filbert::terms {
namespace {

// An interval below this share of the median one would only make the penalty ill conditioned.
constexpr double kShortestInterval = 0.01;
// Values on a grid tie in the choice of a knot, and rounding must not decide.
constexpr double kTieBreak = 1 + 1e-6;

// The error of a cubic smoother falls fastest when its size grows with the fifth root of the rows.
int default_size(std::size_t distinct, int dimensions) {
  const double growth = std::pow(static_cast<double>(distinct), 0.2);
  const auto sized = [&](double factor, int least, int most) {
    return std::clamp(static_cast<int>(std::lround(factor * growth)), least, most);
  };
  if (dimensions == 1) return sized(6, 20, 50);
  if (dimensions == 2) return sized(2, 8, 15);
  return dimensions == 3 ? sized(1, 5, 7) : 4;
}

// The weight of an interval, when a gap that would exceed it counts as one interval and no more.
double interval_weight(std::vector<double> weights, int intervals) {
  std::ranges::partial_sort(weights, weights.begin() + intervals, std::greater());
  int long_gaps = 0;
  double rest = std::accumulate(weights.begin(), weights.end(), 0.0);
  while (long_gaps + 1 < intervals && weights[long_gaps] * (intervals - long_gaps) > rest)
    rest -= weights[long_gaps++];
  return rest / (intervals - long_gaps);
}

std::vector<double> spread_knots(const std::vector<double>& values, int intervals) {
  std::vector<double> weights = gaps_between(values);
  const int gaps = static_cast<int>(weights.size());
  if (gaps <= intervals) return values;
  for (double& weight : weights) weight = std::cbrt(weight);
  const double whole = interval_weight(weights, intervals);
  for (double& weight : weights) weight = std::min(weight, whole);

  std::vector<double> knots{values.front()};
  double remaining = std::accumulate(weights.begin(), weights.end(), 0.0);
  double held = 0;
  for (int next = 1, left = intervals; next < gaps && left > 1; ++next) {
    held += weights[next - 1];
    const bool beside_long_gap = std::max(weights[next - 1], weights[next]) == whole;
    const bool full = (held + weights[next] / 2) * kTieBreak * left >= remaining;
    if (!full && !beside_long_gap && gaps - next >= left) continue;
    knots.push_back(values[next]);
    remaining -= held;
    held = 0;
    --left;
  }
  knots.push_back(values.back());
  return knots;
}

std::vector<double> without_near_ties(const std::vector<double>& knots, std::size_t least) {
  const double shortest = kShortestInterval * median_of(gaps_between(knots));
  std::vector<double> kept{knots.front()};
  for (const double knot : knots) {
    if (knot - kept.back() >= shortest && knots.back() - knot >= shortest) kept.push_back(knot);
  }
  kept.push_back(knots.back());
  return kept.size() < least ? knots : kept;
}

}  // namespace

Spline Spline::for_values(std::span<const double> values, const Options& options) {
  if (options.size != 0 && options.size < 3)
    throw InputError(text("A spline needs a size of 3 or more, not ", options.size, "."));
  if (!(options.period >= 0 && std::isfinite(options.period)))
    throw InputError(text("A spline cannot have the period ", options.period, "."));
  const bool cyclic = options.period > 0;
  std::vector<double> distinct = distinct_values(values, options.period);
  check_times(distinct, 0, 3, "A spline");
  const int size =
      options.size > 0 ? options.size : default_size(distinct.size(), options.dimensions);
  if (cyclic) distinct.push_back(distinct.front() + options.period);
  return Spline(without_near_ties(spread_knots(distinct, cyclic ? size : size - 1), cyclic ? 4 : 3),
                cyclic);
}

}  // namespace filbert::terms
