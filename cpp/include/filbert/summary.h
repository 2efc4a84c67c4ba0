#pragma once

#include <limits>
#include <span>

namespace filbert {

// The probability that an interval holds, unless a call is given another `level`.
inline constexpr double kDefaultLevel = 0.95;

// One row of a table of results. What does not apply is NaN.
struct Summary {
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

  double mean = kNone;
  double sd = kNone;
  double lower = kNone;  // the (1 - level) / 2 quantile: by default, 2.5%
  double median = kNone;
  double upper = kNone;  // the (1 + level) / 2 quantile
  double ess_bulk = kNone;
  double ess_tail = kNone;
  double r_hat = kNone;
  double df = kNone;
  double p_value = kNone;
};

// The mean, sd and quantiles of draws, which it reorders.
Summary summarise_draws(std::span<double> draws, double level = kDefaultLevel);

// The same for chains of equal length laid end to end, with rank-normalised split R-hat and
// effective sample sizes (Vehtari, Gelman, Simpson, Carpenter and Buerkner 2021).
Summary summarise_chains(std::span<const double> draws, int chains, double level = kDefaultLevel);

}  // namespace filbert
