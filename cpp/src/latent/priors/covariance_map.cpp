#include "latent/priors/covariance_map.h"

#include <algorithm>
#include <cmath>

namespace filbert {
namespace {

// Rounding must not leave a correlation on its bound, where it has no logit.
constexpr double kLargestCorrelation = 1 - 0x1p-52;

// Calls body(i, j, place) for each correlation.
template <typename Body>
void for_correlations(Eigen::Index size, const Body& body) {
  for (Eigen::Index i = 1, place = size; i < size; ++i) {
    for (Eigen::Index j = 0; j < i; ++j) body(i, j, place++);
  }
}

Matrix covariance_of(std::span<const double> values, Eigen::Index size) {
  Matrix result = as_const_vector(values.first(size)).cwiseAbs2().asDiagonal();
  for_correlations(size, [&](auto i, auto j, auto place) {
    result(i, j) = result(j, i) = values[place] * values[i] * values[j];
  });
  return result;
}

}  // namespace

void CovarianceMap::apply(std::span<double> values) const {
  const Eigen::Index size = transform.rows();
  const auto own = values.subspan(first);
  const Matrix covariance = sandwich(transform, covariance_of(own, size));
  as_vector(own.first(size)) = covariance.diagonal().cwiseAbs().cwiseSqrt();
  for_correlations(size, [&](auto i, auto j, auto place) {
    own[place] =
        std::clamp(covariance(i, j) / (own[i] * own[j]), -kLargestCorrelation, kLargestCorrelation);
  });
}

void CovarianceMap::pullback(std::span<const double> values, std::span<double> gradient) const {
  const Eigen::Index size = transform.rows();
  const auto own = values.subspan(first);
  const auto slopes = gradient.subspan(first);
  const Matrix before = covariance_of(own, size);
  const Matrix after = sandwich(transform, before);
  const Vector sds = after.diagonal().cwiseSqrt();

  Matrix in_after = (0.5 * as_vector(slopes.first(size)).cwiseQuotient(sds)).asDiagonal();
  for_correlations(size, [&](auto i, auto j, auto place) {
    const double entry = in_after(i, j) = in_after(j, i) = 0.5 * slopes[place] / (sds[i] * sds[j]);
    in_after(i, i) -= entry * after(i, j) / after(i, i);
    in_after(j, j) -= entry * after(i, j) / after(j, j);
  });
  const Matrix in_before = sandwich(transform.transpose(), in_after);
  for (Eigen::Index i = 0; i < size; ++i)
    slopes[i] = 2 * in_before.col(i).dot(before.col(i)) / own[i];
  for_correlations(size, [&](auto i, auto j, auto place) {
    slopes[place] = 2 * in_before(i, j) * own[i] * own[j];
  });
}

CovarianceMap CovarianceMap::inverse() const {
  Matrix result = Matrix::Identity(transform.rows(), transform.cols());
  for (Eigen::Index i = result.rows() - 2; i >= 0; --i) {
    for (Eigen::Index j = i + 1; j < result.rows(); ++j)
      result.row(i) -= transform(i, j) * result.row(j);
  }
  return {first, std::move(result)};
}

}  // namespace filbert
