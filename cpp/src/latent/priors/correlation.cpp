#include "latent/priors/correlation.h"

#include <cmath>

namespace filbert {
namespace {

int below_diagonal(int row, int column) { return row * (row - 1) / 2 + column; }

// The correlation of two variables, split by the variables before them, one at a time.
struct Explained {
  double part = 0;       // what those taken so far account for
  double remainder = 1;  // the product of the two residual standard deviations

  void take(double row_theta, double column_theta) {
    part += remainder * std::tanh(row_theta / 2) * std::tanh(column_theta / 2);
    remainder /= std::cosh(row_theta / 2) * std::cosh(column_theta / 2);
  }
};

Explained explained(const CorrelationEntry& entry, std::span<const double> theta) {
  Explained result;
  for (int k = 0; k < entry.column; ++k) {
    result.take(theta[below_diagonal(entry.row, k)], theta[below_diagonal(entry.column, k)]);
  }
  return result;
}

}  // namespace

void CorrelationEntry::advance() {
  if (++column == row) *this = {row + 1, 0};
}

double CorrelationEntry::value(std::span<const double> theta) const {
  const auto [part, remainder] = explained(*this, theta);
  return part + remainder * std::tanh(theta[below_diagonal(row, column)] / 2);
}

void CorrelationEntry::pullback(std::span<const double> theta, double adjoint,
                                std::span<double> gradient) const {
  const double correlation = value(theta);
  Explained so_far;
  for (int k = 0; k < column; ++k) {
    const int i = below_diagonal(row, k);
    const int j = below_diagonal(column, k);
    const double z_i = std::tanh(theta[i] / 2);
    const double z_j = std::tanh(theta[j] / 2);
    const double scale = so_far.remainder;
    so_far.take(theta[i], theta[j]);
    const double later = correlation - so_far.part;
    gradient[i] += adjoint * (scale * (1 - z_i * z_i) * z_j - z_i * later) / 2;
    gradient[j] += adjoint * (scale * (1 - z_j * z_j) * z_i - z_j * later) / 2;
  }
  const int own = below_diagonal(row, column);
  gradient[own] += adjoint * so_far.remainder / (1 + std::cosh(theta[own]));
}

double CorrelationEntry::partial(std::span<const double> theta, double correlation) const {
  const auto [part, remainder] = explained(*this, theta);
  return (correlation - part) / remainder;
}

double CorrelationEntry::lkj_shape(double eta, int size) const {
  return eta + (size - 2 - column) / 2.0;
}

}  // namespace filbert
