#include "tree/block.h"

#include <array>
#include <utility>

namespace filbert::tree {
namespace {

// Calls finish(out's lanes, sum) with the sums over k of left(i, k) * b(k, j). Neighbouring vectors
// are summed together, to share their factors and to hide each other's latency.
template <typename Left, typename Finish>
void for_each_product(Block out, const Left& left, Block b, const Finish& finish) {
  int j = 0;
  const auto take_columns = [&]<int kVectors> {
    for (; j + (kVectors - 1) * kLanes < out.columns; j += kVectors * kLanes) {
      for (int i = 0; i < out.rows; ++i) {
        std::array<LaneSum, kVectors> sums{};
        for (int k = 0; k < b.rows; ++k) {
          for (int v = 0; v < kVectors; ++v)
            sums[v] += left(i, k) * lanes(&b(k, j + v * kLanes)).all;
        }
        for (int v = 0; v < kVectors; ++v) finish(lanes(&out(i, j + v * kLanes)), sums[v]);
      }
    }
  };
  take_columns.template operator()<4>();
  take_columns.template operator()<2>();
  take_columns.template operator()<1>();
}

}  // namespace

void multiply(const Block& out, const Block& a, const Block& b) {
  for_each_product(
      out, [a](int i, int k) { return a(i, k); }, b,
      [](Lanes& value, const LaneSum& sum) { value.all = sum; });
}

void add_cross_product(const Block& out, const Block& a, const Block& b, double scale) {
  for_each_product(
      out, [a](int i, int k) { return a(k, i); }, b,
      [scale](Lanes& value, const LaneSum& sum) { value.all += scale * sum; });
}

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
