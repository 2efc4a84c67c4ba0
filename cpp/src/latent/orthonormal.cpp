#include "latent/orthonormal.h"

#include <algorithm>
#include <cmath>

#include "filbert/cancellation.h"

namespace filbert {
namespace {

// The part of a column's square that one pass over a Gram matrix resolves with room to spare.
constexpr double kResolved = 1e-6;
// A remainder this small, beside the terms that cancelled to give it, is rounding error.
constexpr double kRounding = 1e-10;
constexpr Eigen::Index kTransformBlock = 2048;

void transform_rows(Matrix& columns, const Matrix& transform) {
  for (Eigen::Index first = 0; first < columns.rows(); first += kTransformBlock) {
    stop_if_cancelled();
    auto block = columns.middleRows(first, std::min(kTransformBlock, columns.rows() - first));
    block = times(block, transform);
  }
}

}  // namespace

Orthonormal Orthonormal::from_gram(const MatrixView& gram, double tolerance) {
  const Eigen::Index size = gram.rows();
  Orthonormal result{Matrix::Identity(size, size), std::vector<bool>(size)};
  Matrix& transform = result.transform;
  Vector along(size);
  for (Eigen::Index j = 0; j < size; ++j) {
    stop_if_cancelled();
    for (Eigen::Index k = 0; k < j; ++k) {
      along[k] =
          result.dependent[k] ? 0 : transform.col(k).head(k + 1).dot(gram.col(j).head(k + 1));
      if (along[k] != 0) transform.col(j).head(k + 1) -= along[k] * transform.col(k).head(k + 1);
    }
    const double remainder = gram(j, j) - along.head(j).squaredNorm();
    result.dependent[j] = !(remainder > tolerance * gram(j, j));
    if (!result.dependent[j]) transform.col(j) /= std::sqrt(remainder);
  }
  return result;
}

Orthonormal Orthonormal::in_place(Matrix& columns) {
  const Eigen::Index size = columns.cols();
  const auto rows = static_cast<double>(columns.rows());
  // Scaling first keeps squares from overflowing.
  Vector scales(size);
  for (Eigen::Index j = 0; j < size; ++j) {
    const double largest = columns.col(j).lpNorm<Eigen::Infinity>();
    scales[j] = largest > 0 ? largest : 1;
    columns.col(j) /= scales[j];
  }
  Orthonormal result{Matrix::Identity(size, size), std::vector<bool>(size)};
  constexpr int kMostPasses = 6;
  for (int count = 0; count < kMostPasses; ++count) {
    Matrix gram = Matrix::Zero(size, size);
    add_inner_products(1 / rows, columns, columns, gram);
    const Orthonormal pass = from_gram(gram, kResolved);
    transform_rows(columns, pass.transform);
    result.transform = times(result.transform, pass.transform);
    for (Eigen::Index j = 0; j < size; ++j) {
      if (!pass.dependent[j]) continue;
      result.dependent[j] = columns.col(j).lpNorm<Eigen::Infinity>() <=
                            kRounding * result.transform.col(j).lpNorm<1>();
      if (result.dependent[j]) columns.col(j).setZero();
    }
    if (pass.dependent == result.dependent) break;
  }
  for (Eigen::Index j = 0; j < size; ++j) result.transform.row(j) /= scales[j];
  return result;
}

}  // namespace filbert
