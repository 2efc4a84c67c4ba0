#pragma once

#include <optional>
#include <span>
#include <vector>

#include "filbert/sparse_matrix.h"

namespace filbert {

// The work of LatentRows for a map whose entries come in runs, as a spline's do. Each row is held
// as windows of four neighbouring columns, which are one vector instruction wide. Symmetric
// matrices are dense meanwhile, so a pair of windows needs no list of places.
class WindowRows {
 public:
  // Empty unless that pays: the map must have few columns, and wide rows that fill their windows.
  static std::optional<WindowRows> of(const SparseMatrix& map, const SparseMatrix& pattern);

  void add_product(int first, std::span<const double> u, std::span<double> result) const;
  void add_transposed(int first, std::span<const double> by_row, std::span<double> result) const;
  void add_gram(int first, std::span<const double> weights, std::span<double> values) const;
  void add_variances(int first, std::span<const double> covariance, std::span<double> result) const;

 private:
  SparseMatrix pattern_;
  std::vector<int> starts_{0};  // of each row's windows
  std::vector<int> columns_;    // the first of each window
  std::vector<double> values_;  // four for each window
};

}  // namespace filbert
