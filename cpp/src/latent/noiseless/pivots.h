#pragma once

#include <span>
#include <vector>

#include "filbert/sparse_matrix.h"

namespace filbert {

// A column for each of some rows of a matrix, such that together they are invertible.
struct Pivots {
  // Among the columns from `first` up to `end`.
  Pivots(const SparseMatrix& matrix, std::span<const int> rows, int first, int end);

  std::vector<int> columns;
  std::vector<Triplet> inverse;  // transposed: by row, and then column
  double log_determinant = 0;
  std::vector<int> left_over;  // rows that depend on others. With any, the rest is incomplete.

 private:
  void invert(const SparseMatrix& matrix, std::span<const int> rows, std::span<const int> among);
};

}  // namespace filbert
