#include "latent/families/builtin.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/special.h"

namespace filbert {

bool has_large_count(std::span<const double> counts) {
  std::size_t large = 0;  // counted, because a search that stops early is not vectorised
  for (const double count : counts) large += count > kLargeCount ? 1 : 0;
  return large > 0;
}

double saturated_poisson(double count) {
  return -stirling_error(count) - (std::log(count) + kLogTwoPi) / 2;
}

void round_counts(std::span<double> values) {
  // Shares are often stored as single precision. Beside 0 the slack is far less, so that small
  // rates are not taken for counts of 0, and nowhere does it hide a fraction that was meant.
  constexpr double kRelativeSlack = 4 * std::numeric_limits<float>::epsilon();
  constexpr double kSlackAtZero = 1e-10;
  constexpr double kMostSlack = 1e-3;
  for (double& value : values) {
    const double whole = std::abs(std::rint(value));
    const double slack = std::min(kSlackAtZero + kRelativeSlack * whole, kMostSlack);
    if (std::abs(value - whole) <= slack) value = whole;
  }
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

Parameter zero_parameter() {
  return {.name = "zero",
          .upper = 1,
          .initial = 0.2,
          .prior = Prior::beta(1, 1),
          .boundary = Parameter::Boundary::kLower};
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
