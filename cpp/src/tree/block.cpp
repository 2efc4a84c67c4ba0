#include "tree/block.h"

#include <utility>

namespace filbert::tree {
namespace {

void subtract_row(double* row, double factor, double* pivot_row, int first, int end) {
  for (int j = first; j < end; j += kLanes) lanes(row + j) -= factor * lanes(pivot_row + j);
}

void scale_row(double* row, double factor, int end) {
  for (int j = 0; j < end; j += kLanes) lanes(row + j) *= factor;
}

}  // namespace

// Gauss-Jordan elimination, with each finished column of the inverse in place of the cleared one.
LogProduct invert(Block a) {
  LogProduct determinant;
  for (int k = 0; k < a.rows; ++k) {
    const double pivot = a(k, k);
    const double inverse = 1 / pivot;
    determinant.times(std::max(pivot, 0.0));
    scale_row(a.row(k), inverse, a.columns);
    for (int i = 0; i < a.rows; ++i) {
      if (i == k) continue;
      const double factor = a(i, k);
      subtract_row(a.row(i), factor, a.row(k), 0, a.columns);
      a(i, k) = -factor * inverse;
    }
    a(k, k) = inverse;
  }
  return determinant;
}

// Gauss-Jordan elimination with partial pivoting.
LogProduct solve_in_place(Block a, Block right) {
  LogProduct determinant;
  for (int k = 0; k < a.rows; ++k) {
    int largest = k;
    for (int i = k + 1; i < a.rows; ++i) {
      if (std::abs(a(i, k)) > std::abs(a(largest, k))) largest = i;
    }
    if (largest != k) {
      std::swap_ranges(a.row(k), a.row(k) + a.columns, a.row(largest));
      std::swap_ranges(right.row(k), right.row(k) + right.columns, right.row(largest));
    }
    determinant.times(std::abs(a(k, k)));
    const double inverse = 1 / a(k, k);
    const int unfinished = (k + 1) / kLanes * kLanes;
    for (int i = 0; i < a.rows; ++i) {
      if (i == k) continue;
      const double factor = a(i, k) * inverse;
      subtract_row(a.row(i), factor, a.row(k), unfinished, a.columns);
      subtract_row(right.row(i), factor, right.row(k), 0, right.columns);
      a(i, k) = 0;
    }
  }
  for (int k = 0; k < a.rows; ++k) scale_row(right.row(k), 1 / a(k, k), right.columns);
  return determinant;
}

}  // namespace filbert::tree
