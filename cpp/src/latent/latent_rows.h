#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "filbert/sparse_matrix.h"
#include "latent/window_rows.h"

namespace filbert {

// A sparse map Z from the latent vector, with the place in H's pattern of each pair of entries that
// share a row. Symmetric matrices are given by their values on that pattern.
class LatentRows {
 public:
  LatentRows() = default;
  // `pattern` holds the lower triangle of Z'Z.
  LatentRows(SparseMatrix map, const SparseMatrix& pattern);

  [[nodiscard]] const SparseMatrix& map() const { return map_; }

  // These work on the rows from `first`, as many as the vector that is indexed by row has.

  // result += Z u
  void add_product(int first, std::span<const double> u, std::span<double> result) const;
  // result += Z' by_row
  void add_transposed(int first, std::span<const double> by_row, std::span<double> result) const;
  // values += Z' diag(weights) Z
  void add_gram(int first, std::span<const double> weights, std::span<double> values) const;
  // result += diag(Z S Z')
  void add_variances(int first, std::span<const double> covariance, std::span<double> result) const;

  // result = S z for one row z, at that row's own entries.
  void covariance_with_row(int row, std::span<const double> covariance,
                           std::span<double> result) const;

 private:
  std::optional<WindowRows> windows_;  // where it is faster, it does the work

  template <typename Body>
  void for_rows(int first, std::size_t count, const Body& body) const;

  template <typename Body>
  void for_stretches(int first, std::span<const double> by_row, const Body& body) const;
  void find_stretches(const SparseMatrix& pattern);

  SparseMatrix map_;
  // For rows that are sorted by their one entry, as a single factor's often are: where each
  // column's end. Adding them one by one would wait for each store.
  std::vector<int> stretches_;
  std::vector<int> diagonal_;  // its places in the pattern; only then
  // Consecutive rows with the same number of entries.
  struct Run {
    int first;
    int width;
    std::size_t first_slot;
  };
  std::vector<Run> runs_;                 // empty if there are too many
  std::vector<std::size_t> pair_starts_;  // by row; only then
  std::vector<int> slots_;                // (0,0), (1,0), (1,1), (2,0), ... for each row
};

}  // namespace filbert
