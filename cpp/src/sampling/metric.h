#pragma once

#include <span>
#include <vector>

namespace filbert {

// An inverse metric L L', which should be near the density's covariance. Momenta live in the
// coordinates that L whitens, where the kinetic energy is half their squared length.
class Metric {
 public:
  // `inverse` is `dimension` variances or a symmetric matrix; empty means the identity matrix.
  // Throws InputError unless it is positive definite.
  explicit Metric(int dimension, std::span<const double> inverse = {});

  [[nodiscard]] int dimension() const { return dimension_; }
  [[nodiscard]] bool dense() const { return bandwidth_ > 0; }
  // L L', in the form in which it was given.
  [[nodiscard]] std::vector<double> inverse() const;

  // position += step * L momentum.
  void drift(double step, const double* momentum, double* position) const {
    for (int i = 0; i < dimension_; ++i) {
      const double* entries = row(i);
      double velocity = 0;
      for (int j = first_column(i); j <= i; ++j) velocity += entries[j] * momentum[j];
      position[i] += step * velocity;
    }
  }

  // force = L' gradient.
  void pull_back(const double* gradient, double* force) const {
    for (int j = 0; j < dimension_; ++j) {
      double sum = 0;
      for (int i = j; i < dimension_ && i <= j + bandwidth_; ++i) sum += row(i)[j] * gradient[i];
      force[j] = sum;
    }
  }

  // x becomes L^-1 x.
  void whiten(std::span<double> x) const;
  // Applies a correction of the same form that was measured in this metric's whitened coordinates.
  void refine(const Metric& correction);

 private:
  [[nodiscard]] int first_column(int i) const { return dense() ? 0 : i; }
  [[nodiscard]] std::size_t row_start(int i) const {
    return dense() ? static_cast<std::size_t>(i) * dimension_ : 0;
  }
  [[nodiscard]] const double* row(int i) const { return &factor_[row_start(i)]; }

  int dimension_;
  int bandwidth_;
  std::vector<double> factor_;  // L by rows, or its diagonal
};

}  // namespace filbert
