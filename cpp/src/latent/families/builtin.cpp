#include "latent/families/builtin.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/special.h"

namespace filbert {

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

double BuiltinFamily::constant(double /*response*/, double /*trials*/,
                               std::span<const double> /*parameters*/,
                               std::span<double> /*gradient*/) const {
  return 0;
}

bool has_large_count(std::span<const double> counts) {
  std::size_t large = 0;  // counted, because a search that stops early is not vectorised
  for (const double count : counts) large += count > kLargeCount ? 1 : 0;
  return large > 0;
}

double saturated_poisson(double count) {
  return -stirling_error(count) - (std::log(count) + kLogTwoPi) / 2;
}

const char* unless_count(double response) {
  const bool count = response >= 0 && response < 0x1p53 && response == std::floor(response);
  return count ? nullptr : "a whole number, 0 or more";
}

const char* unless_positive(double response) {
  return response > 0 && std::isfinite(response) ? nullptr : "a finite number above 0";
}

const char* unless_finite(double response) {
  return std::isfinite(response) ? nullptr : "a finite number";
}

Parameter sigma_parameter() {
  return {.name = "sigma",
          .initial = 0.5,
          .prior = Prior::exponential(1),
          .unit = Parameter::Unit::kResponse};
}

Parameter concentration_parameter(const char* name, double median, Parameter::Boundary boundary) {
  return {.name = name,
          .initial = median,
          .prior = Prior::log_normal(std::log(median), 2.5),
          .boundary = boundary};
}

}  // namespace filbert
