#include "filbert/family.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "filbert/errors.h"
#include "latent/families/density.h"
#include "support/text.h"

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

Jet Family::log_density(const DensityArguments& /*row*/) const {
  throw InputError(text("The family '", traits().name,
                        "' needs a log_density, unless it has a kernel and none of its parameters "
                        "has a predictor."));
}

Jet Family::log_tail(const DensityArguments& /*row*/, const Jet& /*upper*/) const {
  throw InputError(text("The family '", traits().name,
                        "' has no distribution function that can be differentiated, so its "
                        "response cannot be censored or truncated."));
}

void Family::survival(double time, std::span<const double> eta, std::span<const double> trials,
                      std::span<const double> parameters, std::span<double> out) const {
  for (std::size_t i = 0; i < out.size(); ++i)
    out[i] = 1 - cdf(time, eta[i], trials[i], parameters);
}

void Family::kernel(const Observations& rows, std::span<const double> eta,
                    std::span<const double> parameters, const Derivatives& out) const {
  const int order =
      std::max({out.first.empty() ? 0 : 1, out.second.empty() ? 0 : 2, out.third.empty() ? 0 : 3});
  DerivedDensity density(*this, {}, parameters, order);
  for (const JetRows some : jet_rows(eta.size())) {
    const Jet l = density.at(rows, ConstColumns(eta), some);
    l.derivative({}, some.of(out.value));
    l.derivative({0}, some.of(out.first));
    l.derivative({0, 0}, some.of(out.second));
    l.derivative({0, 0, 0}, some.of(out.third));
  }
}

double Family::constant(double /*response*/, double /*trials*/,
                        std::span<const double> /*parameters*/,
                        std::span<double> /*gradient*/) const {
  return 0;
}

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
  std::array<double, kFamilyBlock> slopes;
  const auto first = std::span(slopes).first(traits().concave ? 0 : out.size());
  kernel(rows, eta, parameters, {{}, first, out, {}});
  const bool has_units = traits().link == FamilyTraits::Link::kIdentity;
  for (std::size_t i = 0; i < out.size(); ++i)
    out[i] = first.empty() ? -out[i] : safe_weight(first[i], out[i], has_units);
}

}  // namespace filbert
