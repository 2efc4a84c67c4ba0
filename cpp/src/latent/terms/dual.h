#pragma once

#include <cmath>

namespace filbert::terms {

// A number with its derivative in one direction. A term writes its few scalar formulas once, in
// these, and so gets their exact gradient.
struct Dual {
  Dual(double value = 0, double slope = 0) : value(value), slope(slope) {}  // NOLINT: a constant

  double value;
  double slope;
};

inline Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
inline Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
inline Dual operator-(Dual a) { return {-a.value, -a.slope}; }
inline Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope};
}
inline Dual operator/(Dual a, Dual b) {
  const double ratio = a.value / b.value;
  return {ratio, (a.slope - ratio * b.slope) / b.value};
}

inline Dual square(Dual a) { return a * a; }
inline Dual at_least(Dual a, double floor) { return {std::fmax(a.value, floor), a.slope}; }
inline Dual logarithm(Dual a) { return {std::log(a.value), a.slope / a.value}; }
inline Dual square_root(Dual a) {
  const double root = std::sqrt(a.value);
  return {root, a.slope / (2 * root)};
}
inline Dual power(Dual a, double exponent) {
  return {std::pow(a.value, exponent),
          a.slope == 0 ? 0 : a.slope * exponent * std::pow(a.value, exponent - 1)};
}

}  // namespace filbert::terms
