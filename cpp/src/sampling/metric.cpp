#include "sampling/metric.h"

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "support/dense.h"
#include "support/text.h"

namespace filbert {

Metric::Metric(int dimension, std::span<const double> inverse)
    : dimension_(dimension),
      bandwidth_(std::ssize(inverse) == dimension ? 0 : dimension - 1),
      factor_(inverse.begin(), inverse.end()) {
  if (inverse.empty()) factor_ = to_std(Matrix(Matrix::Identity(dimension, dimension)));
  if (dense() && factor_.size() != row_start(dimension)) {
    throw InputError(text("inverse_metric must hold ", dimension, " variances or a ", dimension,
                          " by ", dimension, " matrix, not ", inverse.size(), " numbers."));
  }
  bool positive = true;
  if (dense()) {
    Eigen::Map<Matrix> matrix(factor_.data(), dimension, dimension);
    DenseCholesky cholesky;
    positive = cholesky.factorize(matrix);
    if (positive) matrix = cholesky.lower().transpose();
  } else {
    for (double& value : factor_) value = std::sqrt(value);
    positive = std::ranges::all_of(factor_, [](double scale) { return scale > 0; });
  }
  if (!positive || !std::ranges::all_of(factor_, [](double x) { return std::isfinite(x); })) {
    throw InputError("inverse_metric must be finite and positive definite.");
  }
}

std::vector<double> Metric::inverse() const {
  if (!dense()) return to_std(Vector(as_const_vector(factor_).cwiseAbs2()));
  const Eigen::Map<const Matrix> upper(factor_.data(), dimension_, dimension_);
  return to_std(times(upper.transpose(), upper));
}

void Metric::whiten(std::span<double> x) const {
  for (int i = 0; i < dimension_; ++i) {
    for (int j = first_column(i); j < i; ++j) x[i] -= row(i)[j] * x[j];
    x[i] /= row(i)[i];
  }
}

void Metric::refine(const Metric& correction) {
  for (int i = 0; i < dimension_; ++i) {
    for (int j = first_column(i); j <= i; ++j) {
      double sum = 0;
      for (int k = j; k <= i; ++k) sum += row(i)[k] * correction.row(k)[j];
      factor_[row_start(i) + j] = sum;
    }
  }
}

}  // namespace filbert
