#pragma once

#include <span>
#include <string>
#include <vector>

#include "filbert/smooths.h"
#include "latent/terms/weighted_sum.h"

namespace filbert::terms {

// One axis of a smooth, in terms of its coefficients, which are those of B-splines.
struct Margin {
  explicit Margin(const SmoothAxis& axis);

  [[nodiscard]] int size() const { return penalty.rows; }
  // The functions that the penalty leaves free: a constant and, unless it is cyclic, a line.
  [[nodiscard]] int free_count() const { return free.columns; }

  std::string name;
  SparseMatrix effects;  // by the coefficients
  SparseMatrix free;     // the effects by the free functions
  // Independent linear functions of the coefficients. The first are the sums, over the data, of the
  // spline times each free function.
  SparseMatrix functionals;
  std::vector<int> pins;
  SparseMatrix penalty;    // scaled so that the effects' variances have the geometric mean 1
  SparseMatrix mass;       // the spline's mean square, with equal weight on each interval
  double unevenness = 1;   // the span over the median interval
  bool lopsided = false;   // most values lie in a tiny part of the span
  double rough_sd = 0;     // at which the curve can turn at every knot
  bool centred = false;    // a product sums to zero along this axis
  bool refinable = false;  // the data have values between the knots
};

// Sorted, and within the cycle that starts at the least if `period` is above 0.
std::vector<double> distinct_values(std::span<const double> values, double period);

// The tensor product, with a penalty along each margin.
WeightedSum tensor_smooth(std::span<const Margin> margins);

}  // namespace filbert::terms
