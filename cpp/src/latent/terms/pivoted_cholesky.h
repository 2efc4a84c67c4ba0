#pragma once

#include <vector>

#include "filbert/run_options.h"
#include "filbert/sparse_matrix.h"
#include "support/dense.h"
#include "support/progress.h"

namespace filbert::terms {

// A correlation matrix, reordered, as L L' with one column of L for each dimension that is not
// rounding. The first rank() rows are independent; their block of the matrix is called K.
class PivotedCholesky {
 public:
  // Reads the lower triangle.
  PivotedCholesky(Matrix matrix, const RunOptions& run);

  // Whether L L' is the matrix, as far as single precision can tell. Nothing else holds if not.
  [[nodiscard]] bool semidefinite() const;
  [[nodiscard]] int rank() const { return rank_; }
  // The matrix's row for each row of L.
  [[nodiscard]] const std::vector<int>& order() const { return order_; }
  [[nodiscard]] double operator()(int row, int column) const { return factor_(row, column); }

  // The lower triangle of K^-1, without the entries that are only rounding.
  [[nodiscard]] std::vector<Triplet> inverse();
  // Each dependent row as a combination of the independent ones, in the order of L.
  [[nodiscard]] std::vector<Triplet> dependence() const;

 private:
  void exchange(int first, int second);
  void factor_panel(int first, int last);
  void update_trailing(int first, int last);

  Matrix factor_;
  Vector rest_;  // the variance that earlier rows leave to each row
  std::vector<int> order_;
  int rank_ = 0;
  int threads_;
  Progress progress_;
};

}  // namespace filbert::terms
