#pragma once

#include <array>
#include <cmath>
#include <span>

#include "filbert/jet.h"

// A Tweedie response is the sum of a Poisson number of gamma amounts. Its constant and its
// distribution function are series over that number (Dunn and Smyth 2005).

namespace filbert {

struct TweedieShape {
  explicit TweedieShape(std::span<const double> parameters)
      : dispersion(parameters[0]),
        low(1 - parameters[1]),
        high(2 - parameters[1]),
        amount_shape(-high / low) {}

  [[nodiscard]] double expected_amounts(double eta) const {
    return std::exp(high * eta) / (dispersion * high);
  }
  [[nodiscard]] double amount_scale(double eta) const {
    return -dispersion * low * std::exp(-low * eta);
  }
  [[nodiscard]] double cdf(double response, double eta) const;

  double dispersion;
  double low;   // 1 - power
  double high;  // 2 - power
  double amount_shape;
};

// The family's constant at one value of the parameters. It keeps the gamma functions of the first
// terms, which most responses share.
class TweedieSeries {
 public:
  explicit TweedieSeries(const TweedieShape& shape);

  // For y above 0. Adds `weight` times its derivatives to `gradient`, unless that is empty.
  double constant(double y, double weight, std::span<double> gradient);

 private:
  struct Gammas {
    double log_divisor;  // log(j! Gamma(j amount_shape))
    double slope;        // digamma(j amount_shape)
  };
  static constexpr int kKept = 512;

  Gammas gammas(double j);

  TweedieShape t_;
  double log_unit_;
  double log_rate_;
  std::array<bool, kKept> known_{};
  std::array<Gammas, kKept> kept_;
};

// The log of the sum over j of exp(j (shape log_size + log_rate)) / (j! Gamma(j shape)), where each
// row has parameters of its own.
Jet tweedie_log_series(const Jet& shape, const Jet& log_size, const Jet& log_rate);

}  // namespace filbert
