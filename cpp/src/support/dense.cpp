#include "support/dense.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "filbert/cancellation.h"

namespace filbert {
namespace {

// Below this width, packing the operands for a blocked product costs more than it saves.
constexpr Eigen::Index kNarrow = 8;
// A product is cut into slices of rows with this much work, a tenth of a second or so, between
// which it can be cancelled. Thinner slices than the least would be slow.
constexpr Eigen::Index kProductsInSlice = Eigen::Index{1} << 30U;
constexpr Eigen::Index kLeastSlice = 128;

template <typename Body>
void for_slices(Eigen::Index rows, Eigen::Index products_in_row, const Body& body) {
  const Eigen::Index slice = std::max(kLeastSlice, kProductsInSlice / products_in_row);
  for (Eigen::Index first = 0; first < rows; first += slice) {
    if (first > 0) stop_if_cancelled();
    body(first, std::min(slice, rows - first));
  }
}

}  // namespace

void add_inner_products(double scale, const MatrixView& left, const MatrixView& right,
                        Eigen::Ref<Matrix> result) {
  if (left.size() == 0) return;
  if (right.cols() >= kNarrow) {
    for_slices(left.rows(), result.size(), [&](Eigen::Index first, Eigen::Index count) {
      result.noalias() +=
          scale * left.middleRows(first, count).transpose() * right.middleRows(first, count);
    });
    return;
  }
  for (Eigen::Index j = 0; j < right.cols(); ++j) {
    for (Eigen::Index i = 0; i < left.cols(); ++i)
      result(i, j) += scale * left.col(i).dot(right.col(j));
  }
}

void add_combinations(double scale, const MatrixView& left, const MatrixView& right,
                      Eigen::Ref<Matrix> result) {
  if (left.size() == 0) return;
  if (right.cols() >= kNarrow) {
    for_slices(left.rows(), right.size(), [&](Eigen::Index first, Eigen::Index count) {
      result.middleRows(first, count).noalias() += scale * left.middleRows(first, count) * right;
    });
    return;
  }
  for (Eigen::Index j = 0; j < right.cols(); ++j) {
    for (Eigen::Index i = 0; i < left.cols(); ++i)
      result.col(j) += (scale * right(i, j)) * left.col(i);
  }
}

Matrix times(const MatrixView& left, const MatrixView& right) {
  Matrix result = Matrix::Zero(left.rows(), right.cols());
  add_combinations(1, left, right, result);
  return result;
}

Matrix sandwich(const MatrixView& map, const MatrixView& symmetric) {
  return times(times(map, symmetric), Matrix(map.transpose()));
}

bool DenseCholesky::factorize(const MatrixView& matrix) {
  factor_.compute(matrix);
  return factor_.info() == Eigen::Success && factor_.matrixLLT().diagonal().allFinite();
}

double DenseCholesky::log_determinant() const {
  double sum = 0;
  for (Eigen::Index i = 0; i < factor_.rows(); ++i) sum += std::log(factor_.matrixLLT()(i, i));
  return 2 * sum;
}

void DenseCholesky::forward(Eigen::Ref<Vector> x) const {
  const Matrix& l = factor_.matrixLLT();
  for (Eigen::Index j = 0; j < x.size(); ++j) {
    const double solved = x[j] /= l(j, j);
    for (Eigen::Index i = j + 1; i < x.size(); ++i) x[i] -= l(i, j) * solved;
  }
}

void DenseCholesky::backward(Eigen::Ref<Vector> x) const {
  const Matrix& l = factor_.matrixLLT();
  for (Eigen::Index j = x.size() - 1; j >= 0; --j) {
    const Eigen::Index rest = x.size() - j - 1;
    x[j] = (x[j] - l.col(j).tail(rest).dot(x.tail(rest))) / l(j, j);
  }
}

void DenseCholesky::solve(Eigen::Ref<Vector> x) const {
  forward(x);
  backward(x);
}

void DenseCholesky::whiten_columns(Eigen::Ref<Matrix> columns) const {
  const Matrix& l = factor_.matrixLLT();
  if (columns.size() == 0) return;
  if (columns.cols() >= kNarrow) {
    for_slices(columns.rows(), l.size(), [&](Eigen::Index first, Eigen::Index count) {
      factor_.matrixU().solveInPlace<Eigen::OnTheRight>(columns.middleRows(first, count));
    });
    return;
  }
  for (Eigen::Index j = 0; j < columns.cols(); ++j) {
    for (Eigen::Index i = 0; i < j; ++i) columns.col(j) -= l(j, i) * columns.col(i);
    columns.col(j) *= 1 / l(j, j);
  }
}

Matrix DenseCholesky::lower() const { return factor_.matrixL(); }

Matrix DenseCholesky::inverse() const {
  Matrix root = Matrix::Identity(factor_.rows(), factor_.rows());
  whiten_columns(root);
  return times(root, Matrix(root.transpose()));
}

Spectrum::Spectrum(const MatrixView& symmetric) {
  if (symmetric.rows() < 1) return;
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  values = solver.eigenvalues();
  vectors = solver.eigenvectors();
}

Matrix Spectrum::power(double exponent) const {
  Matrix scaled = vectors;
  for (Eigen::Index j = 0; j < values.size(); ++j) scaled.col(j) *= std::pow(values[j], exponent);
  return times(scaled, Matrix(vectors.transpose()));
}

}  // namespace filbert
