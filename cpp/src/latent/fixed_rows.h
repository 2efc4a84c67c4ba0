#pragma once

#include <span>
#include <vector>

#include "filbert/sparse_matrix.h"
#include "latent/latent_rows.h"
#include "support/dense.h"

namespace filbert {

// The design of the coefficients in a well-conditioned basis: X T, where the coefficients that
// users see are T times the working ones. Full columns are made orthonormal and stored densely. The
// others, such as the indicators of a large factor, are only scaled and stay sparse.
class FixedRows {
 public:
  FixedRows() = default;
  explicit FixedRows(const SparseMatrix& design);

  [[nodiscard]] int size() const { return static_cast<int>(transform_.cols()); }
  [[nodiscard]] const Matrix& transform() const { return transform_; }
  [[nodiscard]] double log_transform_determinant() const { return log_determinant_; }
  // The working coefficient that a column of X leads to: it is the last in that one's column of T.
  [[nodiscard]] int working_index(int column) const { return working_index_[column]; }
  // The largest absolute value in a column of X, or 1 if it is all zeros.
  [[nodiscard]] double magnitude(int column) const { return magnitudes_[column]; }

  [[nodiscard]] double row_product(int row, std::span<const double> coefficients) const;

  // As in LatentRows, these work on the rows from `first`.

  void add_product(int first, std::span<const double> coefficients, std::span<double> result) const;
  void add_transposed(int first, std::span<const double> by_row, std::span<double> result) const;
  // corner += X' diag(weights) X, and cross += Z' diag(weights) X unless it is empty.
  void add_gram(int first, std::span<const double> weights, const LatentRows& latent, Matrix& cross,
                Matrix& corner, Matrix& scratch) const;
  // result += diag(X corner X' + 2 Z cross X')
  void add_variances(int first, const LatentRows& latent, const Matrix& cross, const Matrix& corner,
                     std::span<double> result) const;

 private:
  [[nodiscard]] Eigen::Index full() const { return dense_.cols(); }

  Matrix dense_;         // the first working columns
  SparseMatrix sparse_;  // the rest, under their working indices
  Matrix transform_;
  double log_determinant_ = 0;
  std::vector<int> working_index_;
  std::vector<double> magnitudes_;
};

}  // namespace filbert
