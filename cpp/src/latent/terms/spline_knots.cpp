#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "filbert/errors.h"
#include "filbert/smooths.h"
#include "latent/terms/margin.h"
#include "latent/terms/times.h"
#include "support/text.h"

// Quantiles leave a long tail without knots, and even spacing leaves the bulk without any. So the
// knots share out the cube roots of the gaps between values, which is between the two, and a fixed
// part by rank, which keeps some in the bulk however long the tail is.

namespace filbert::terms {
namespace {

constexpr double kWeightOfRank = 0.5;  // beside 1 for the cube roots
// Shorter intervals would only make the penalty ill conditioned. They are measured against the
// median one, and against the second longest, since the longest may lead to an outlier.
constexpr double kShareOfMedian = 1e-3;
constexpr double kShareOfLong = 2e-5;
constexpr double kShareOfLongInProduct = 1e-4;
// Even beside an outlier, rounding would swamp an interval below this share of the span.
constexpr double kShareOfSpan = 3e-8;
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
  const double by_rank = kWeightOfRank * interval_weight(weights, intervals) * intervals / gaps;
  for (double& weight : weights) weight += by_rank;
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

std::vector<double> without_near_ties(const std::vector<double>& knots, int dimensions) {
  std::vector<double> gaps = gaps_between(knots);
  std::ranges::sort(gaps, std::greater());
  const double shortest =
      std::max({kShareOfMedian * gaps[gaps.size() / 2],
                (dimensions == 1 ? kShareOfLong : kShareOfLongInProduct) * gaps[1],
                kShareOfSpan * (knots.back() - knots.front())});
  std::vector<double> kept{knots.front()};
  for (const double knot : knots) {
    if (knot - kept.back() >= shortest && knots.back() - knot >= shortest) kept.push_back(knot);
  }
  kept.push_back(knots.back());
  return kept;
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
  std::vector<double> knots =
      without_near_ties(spread_knots(distinct, cyclic ? size : size - 1), options.dimensions);
  if (std::ssize(knots) < (cyclic ? 4 : 3)) {
    throw InputError(
        "A spline needs at least 3 distinct values, but these nearly tie, beside their range. "
        "Check for far outliers.");
  }
  return Spline(std::move(knots), cyclic);
}

}  // namespace filbert::terms
