#pragma once

#include <span>
#include <vector>

#include "filbert/sparse_matrix.h"
#include "support/dense.h"

// Given its total, a stratum's likelihood ignores a constant added to its predictors. Its curvature
// is diag(d) - d d' / sum(d), so a packed matrix holds only d, and the rest is implied.

namespace filbert {

// The rows of each stratum.
struct StratumRows {
  StratumRows() = default;
  // `codes` has each row's stratum, counted from 0.
  explicit StratumRows(std::span<const int> codes);

  [[nodiscard]] bool empty() const { return members.empty(); }
  [[nodiscard]] int size() const { return static_cast<int>(starts.size()) - 1; }
  [[nodiscard]] std::span<const int> operator[](int stratum) const {
    return std::span(members).subspan(starts[stratum], starts[stratum + 1] - starts[stratum]);
  }

  // result += scale * C by_row, and by_row' C by_row, for the implied part C of a packed matrix.
  void add_implied(double scale, const Vector& diagonal, const Vector& by_row,
                   Vector& result) const;
  [[nodiscard]] double implied_form(const Vector& diagonal, const Vector& by_row) const;

  // Each row less the mean of its stratum's. A column that is constant there becomes exactly 0.
  [[nodiscard]] SparseMatrix centred(const SparseMatrix& design) const;

  std::vector<int> starts{0};
  std::vector<int> members;
};

}  // namespace filbert
