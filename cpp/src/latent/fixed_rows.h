#pragma once

#include <span>
#include <vector>

#include "filbert/sparse_matrix.h"
#include "latent/latent_rows.h"
#include "support/dense.h"

namespace filbert {

// The design of the coefficients in a well-conditioned basis: X T, where the coefficients that
// users see are T times the working ones. Full columns are made orthonormal and stored densely,
// in a block for each set of predictors that share columns. The others, such as the indicators of a
// large factor, are only scaled and stay sparse.
class FixedRows {
 public:
  FixedRows() = default;
  // `boundaries` are the first rows of the predictors, and then the number of rows.
  FixedRows(const SparseMatrix& design, std::span<const int> boundaries);

  [[nodiscard]] int size() const { return static_cast<int>(transform_.cols()); }
  [[nodiscard]] const Matrix& transform() const { return transform_; }
  [[nodiscard]] double log_transform_determinant() const { return log_determinant_; }
  // The working coefficient that a column of X leads to: it is the last in that one's column of T.
  [[nodiscard]] int working_index(int column) const { return working_index_[column]; }
  // The largest absolute value in a column of X, or 1 if it is all zeros.
  [[nodiscard]] double magnitude(int column) const { return magnitudes_[column]; }
  // The first predictor that a working coefficient takes part in.
  [[nodiscard]] int segment_of(int working) const { return segments_[working]; }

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

  // The same for the rows from `first` with those from `other`, each within one predictor. The Gram
  // matrix gains their product both ways round, unless they are the same rows.

  void add_gram(int first, int other, std::span<const double> weights, const LatentRows& latent,
                Matrix& cross, Matrix& corner, Matrix& scratch) const;
  void add_covariances(int first, int other, const LatentRows& latent, const Matrix& cross,
                       const Matrix& corner, std::span<double> result) const;

 private:
  struct Block {
    int first_row = 0;
    int first_column = 0;  // among the working ones
    Matrix dense;

    [[nodiscard]] Eigen::Index width() const { return dense.cols(); }
    [[nodiscard]] auto rows(Eigen::Index first, Eigen::Index count) const {
      return dense.middleRows(first - first_row, count);
    }
  };

  void plan_blocks(const SparseMatrix& design, std::span<const int> boundaries);
  [[nodiscard]] const Block& block_of(int row) const;
  template <typename Number, typename Body>
  void for_blocks(int first, std::span<Number> by_row, const Body& body) const;
  void add_half_gram(int a, int b, std::span<const double> weights, const LatentRows& latent,
                     Matrix& cross, Matrix& corner, Matrix& scratch) const;
  void add_half_covariances(int a, int b, double factor, const LatentRows& latent,
                            const Matrix& cross, const Matrix& corner,
                            std::span<double> result) const;

  std::vector<Block> blocks_;  // the first working columns; together they have every row
  int full_ = 0;               // the number of those columns
  SparseMatrix sparse_;        // the rest, under their working indices
  Matrix transform_;
  double log_determinant_ = 0;
  std::vector<int> working_index_;
  std::vector<double> magnitudes_;
  std::vector<int> segments_;
};

}  // namespace filbert
