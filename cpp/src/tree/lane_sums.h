#pragma once

#include <algorithm>
#include <array>

#include "tree/block.h"

// Sums over the sets of a tile, which lie along its padded rows.

namespace filbert::tree {

inline double lane_total(const LaneSum& value) {
  return (value[0] + value[1]) + (value[2] + value[3]);
}

inline double sum_of_row(double* x, int size) {
  LaneSum sum{};
  for (int j = 0; j < size; j += kLanes) sum += lanes(x + j).all;
  return lane_total(sum);
}

inline double sum_of_products(double* x, double* y, int size) {
  LaneSum sum{};
  for (int j = 0; j < size; j += kLanes) sum += lanes(x + j).all * lanes(y + j).all;
  return lane_total(sum);
}

// out += a b', at least on and below the diagonal. Four sums at once hide each other's latency.
inline void add_lower_gram(const Block& out, const Block& a, const Block& b) {
  for (int i = 0; i < a.rows; ++i) {
    for (int k = 0; k <= i; k += kLanes) {
      const auto row = [&](int offset) { return b.row(std::min(k + offset, i)); };
      const std::array<double*, kLanes> rows{row(0), row(1), row(2), row(3)};
      std::array<LaneSum, kLanes> sums{};
      for (int j = 0; j < a.columns; j += kLanes) {
        for (int r = 0; r < kLanes; ++r) sums[r] += lanes(&a(i, j)).all * lanes(rows[r] + j).all;
      }
      for (int r = 0; r < kLanes; ++r) out(i, k + r) += lane_total(sums[r]);
    }
  }
}

// out += z diag(weights) z', in the same part. `weighted` is left with z diag(weights).
inline void add_outer(const Block& out, const Block& z, double* weights, const Block& weighted) {
  for_each_vector(weighted, [z, weights](Lanes& value, int i, int j) {
    value.all = lanes(weights + j).all * lanes(&z(i, j)).all;
  });
  add_lower_gram(out, weighted, z);
}

}  // namespace filbert::tree
