#include "inference/results/weighted_values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/interval.h"
#include "support/special.h"

namespace filbert {
namespace {

// The default interval's ends are in the table, which reaches to 4.9.
constexpr double kScoreStep = kNormal975 / 40;
constexpr int kMiddleScore = kTabulatedScores / 2;

}  // namespace

WeightedValues::WeightedValues(const Vector& values, const Vector& weights)
    : mean_(values.dot(weights)),
      sd_(std::sqrt((values.array() - mean_).square().matrix().dot(weights))),
      sorted_(values.size()) {
  for (Eigen::Index k = 0; k < values.size(); ++k) sorted_[k] = {values[k], weights[k]};
  std::ranges::sort(sorted_);
}

Vector WeightedValues::quantiles(std::span<const double> probabilities) const {
  Vector result = Vector::Constant(std::ssize(probabilities), sorted_.back().first);
  double passed = 0.5 * sorted_[0].second;
  Eigen::Index next = 0;
  for (std::size_t k = 1; k < sorted_.size(); ++k) {
    const double gap = 0.5 * (sorted_[k - 1].second + sorted_[k].second);
    for (; next < result.size() && passed + gap > probabilities[next]; ++next) {
      const double beyond = probabilities[next] - passed;
      result[next] =
          std::lerp(sorted_[k - 1].first, sorted_[k].first, beyond > 0 ? beyond / gap : 0);
    }
    passed += gap;
  }
  return result;
}

Summary WeightedValues::summary() const {
  const Interval interval;
  const Vector at = quantiles(std::array{interval.lower, 0.5, interval.upper});
  return {.mean = mean_, .sd = sd_, .lower = at[0], .median = at[1], .upper = at[2]};
}

Vector WeightedValues::tabulate() const {
  std::array<double, kTabulatedScores> probabilities{};
  for (int k = 0; k < kTabulatedScores; ++k)
    probabilities[k] = normal_cdf((k - kMiddleScore) * kScoreStep);
  return quantiles(probabilities);
}

double tabulated_quantile(const Vector& table, double z) {
  const double place = std::clamp(z / kScoreStep + kMiddleScore, 0.0, kTabulatedScores - 1.0);
  const int below = std::min(static_cast<int>(place), kTabulatedScores - 2);
  return std::lerp(table[below], table[below + 1], place - below);
}

}  // namespace filbert
