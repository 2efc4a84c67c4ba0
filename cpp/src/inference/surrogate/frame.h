#pragma once

#include <vector>

#include "support/dense.h"

namespace filbert {

// Coordinates w for theta in which a posterior is roughly standard normal. Of all such maps, this
// is the one whose axes stay closest to theta's own, so the skew of one hyperparameter lies along
// one axis.
struct Frame {
  Frame(Vector centre, const Matrix& covariance);

  [[nodiscard]] int size() const { return static_cast<int>(centre.size()); }
  [[nodiscard]] Vector theta(const Vector& w) const { return centre + times(axes, w); }
  void whiten(std::span<const double> theta, std::span<double> w) const;

  Vector centre;
  Matrix covariance;
  Matrix axes;       // theta = centre + axes w
  Matrix whitening;  // its inverse
  double log_volume = 0;
};

// Weighted points of theta that stand for a distribution.
struct Cloud {
  // Takes the log of each point's mass.
  Cloud(Matrix points, Vector log_masses);

  [[nodiscard]] Vector mean() const { return times(points, weights); }
  [[nodiscard]] Matrix covariance() const;
  // The columns of `count` evenly spread points, each of equal weight.
  [[nodiscard]] Matrix resample(int count) const;

  Matrix points;   // a column for each
  Vector weights;  // they sum to 1
  double log_mass = 0;
};

// For `count` evenly spaced quantiles of the weights, the index that each falls on.
std::vector<int> systematic_indices(std::span<const double> weights, int count);

}  // namespace filbert
