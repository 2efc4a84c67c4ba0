#include "inference/surrogate/frame.h"

#include <cmath>
#include <utility>

#include "support/special.h"

namespace filbert {

Frame::Frame(Vector centre, const Matrix& covariance)
    : centre(std::move(centre)), covariance(covariance) {
  const Vector sds = covariance.diagonal().cwiseMax(1e-200).cwiseSqrt();
  const Vector inverse_sds = sds.cwiseInverse();
  Spectrum correlation(Matrix(inverse_sds.asDiagonal() * covariance * inverse_sds.asDiagonal()));
  correlation.values = correlation.values.cwiseMax(1e-12);
  axes = sds.asDiagonal() * correlation.power(0.5);
  whitening = correlation.power(-0.5) * inverse_sds.asDiagonal();
  for (int k = 0; k < size(); ++k)
    log_volume += std::log(sds[k]) + 0.5 * std::log(correlation.values[k]);
}

void Frame::whiten(std::span<const double> theta, std::span<double> w) const {
  for (int i = 0; i < size(); ++i) {
    double sum = 0;
    for (int j = 0; j < size(); ++j) sum += whitening(i, j) * (theta[j] - centre[j]);
    w[i] = sum;
  }
}

Cloud::Cloud(Matrix points, Vector log_masses)
    : points(std::move(points)),
      weights(std::move(log_masses)),
      log_mass(log_sum_exp(as_span(weights))) {
  for (double& weight : weights) weight = std::exp(weight - log_mass);
}

Matrix Cloud::covariance() const {
  const Matrix scaled = weights.cwiseSqrt().asDiagonal() * (points.colwise() - mean()).transpose();
  Matrix result = Matrix::Zero(points.rows(), points.rows());
  add_inner_products(1, scaled, scaled, result);
  return result;
}

Matrix Cloud::resample(int count) const {
  Matrix result(points.rows(), count);
  for (int next = 0; const int index : systematic_indices(as_span(weights), count))
    result.col(next++) = points.col(index);
  return result;
}

std::vector<int> systematic_indices(std::span<const double> weights, int count) {
  std::vector<int> indices(count);
  double passed = weights[0];
  for (int k = 0, index = 0; k < count; ++k) {
    while (passed < (k + 0.5) / count && index + 1 < std::ssize(weights))
      passed += weights[++index];
    indices[k] = index;
  }
  return indices;
}

}  // namespace filbert
