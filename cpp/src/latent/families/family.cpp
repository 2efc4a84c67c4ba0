#include "filbert/family.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

// What a family gets unless it has something better.

namespace filbert {
namespace {

// The cube root of the machine's precision, which balances rounding and curvature.
constexpr double kRelativeDifferenceStep = 6e-6;

// A step in proportion to the parameter's distance from its nearer bound, yet one that is felt.
double difference_step(const Parameter& parameter, double value) {
  const double size = std::max(std::abs(value), 1.0);
  const double room = std::min(value - parameter.lower, parameter.upper - value);
  const double least = 64 * std::numeric_limits<double>::epsilon() * std::abs(value);
  return std::max(kRelativeDifferenceStep * (room > 0 ? std::min(room, size) : size), least);
}

}  // namespace

void Family::kernel_slopes(const Observations& rows, std::span<const double> eta,
                           std::span<const double> parameters, int which,
                           const Derivatives& out) const {
  const Parameter& parameter = traits().parameters[which];
  const double step = difference_step(parameter, parameters[which]);
  const double high = std::min(parameters[which] + step, parameter.upper);
  const double low = std::max(parameters[which] - step, parameter.lower);

  const std::array slopes{out.value, out.first, out.second};
  std::array<std::array<double, kFamilyBlock>, slopes.size()> below{};
  const auto beside = [&](int k) { return std::span(below[k]).first(slopes[k].size()); };
  std::vector<double> moved(parameters.begin(), parameters.end());
  moved[which] = low;
  kernel(rows, eta, moved, {beside(0), beside(1), beside(2), {}});
  moved[which] = high;
  kernel(rows, eta, moved, {out.value, out.first, out.second, {}});
  for (std::size_t k = 0; k < slopes.size(); ++k) {
    for (std::size_t i = 0; i < slopes[k].size(); ++i) {
      slopes[k][i] = (slopes[k][i] - below[k][i]) / (high - low);
    }
  }
}

double Family::constants(std::span<const Outcome> outcomes, std::span<const double> parameters,
                         std::span<double> gradient) const {
  std::vector<double> slopes(gradient.size());
  double sum = 0;
  for (const auto& [value, trials, weight] : outcomes) {
    std::ranges::fill(slopes, 0.0);
    sum += weight * constant(value, trials, parameters, slopes);
    for (std::size_t k = 0; k < slopes.size(); ++k) gradient[k] += weight * slopes[k];
  }
  return sum;
}

void Family::positive_weight(const Observations& rows, std::span<const double> eta,
                             std::span<const double> parameters, std::span<double> out) const {
  kernel(rows, eta, parameters, {{}, {}, out, {}});
  for (double& weight : out) weight = -weight;
}

}  // namespace filbert
