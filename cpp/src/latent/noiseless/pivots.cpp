#include "latent/noiseless/pivots.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "filbert/cancellation.h"
#include "filbert/memory.h"
#include "support/dense.h"

namespace filbert {
namespace {

constexpr double kLeastPivot = 1e-10;  // of its row's largest entry; less is rounding error
constexpr Eigen::Index kLargeBlock = 200;

int root_of(std::vector<int>& parents, int node) {
  while (parents[node] != node) node = parents[node] = parents[parents[node]];
  return node;
}

}  // namespace

// Rows that share no column are apart, so most blocks are a single row.
Pivots::Pivots(const SparseMatrix& matrix, std::span<const int> rows, int first, int end) {
  std::vector<int> parents(matrix.columns);
  std::iota(parents.begin(), parents.end(), 0);
  std::vector<int> leads(matrix.rows, -1);
  std::vector<bool> used(matrix.columns);
  for (const int row : rows) {
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      const int column = matrix.indices[at];
      if (column < first || column >= end || matrix.values[at] == 0) continue;
      if (leads[row] < 0) leads[row] = column;
      parents[root_of(parents, column)] = root_of(parents, leads[row]);
      used[column] = true;
    }
  }
  std::vector<std::vector<int>> block_rows(end - first);
  std::vector<std::vector<int>> block_columns(end - first);
  for (const int row : rows)
    (leads[row] < 0 ? left_over : block_rows[root_of(parents, leads[row]) - first]).push_back(row);
  for (int column = first; column < end; ++column) {
    if (used[column]) block_columns[root_of(parents, column) - first].push_back(column);
  }
  for (std::size_t block = 0; block < block_rows.size(); ++block) {
    const std::vector<int>& own = block_rows[block];
    if (own.size() > block_columns[block].size()) {
      left_over.insert(left_over.end(), own.begin(), own.end());
    } else if (!own.empty()) {
      invert(matrix, own, block_columns[block]);
    }
  }
  std::ranges::sort(left_over);
}

// Gauss-Jordan elimination on the block beside an identity. Each equation is a column of `work`.
void Pivots::invert(const SparseMatrix& matrix, std::span<const int> rows,
                    std::span<const int> among) {
  const Eigen::Index count = std::ssize(rows);
  const Eigen::Index width = std::ssize(among);
  if (count > kLargeBlock)
    require_memory(32.0 * static_cast<double>(count * width), "Solving for effects without noise");
  Matrix work = Matrix::Zero(width + count, count);
  for (Eigen::Index i = 0; i < count; ++i) {
    for (int at = matrix.starts[rows[i]]; at < matrix.starts[rows[i] + 1]; ++at) {
      const auto found = std::ranges::lower_bound(among, matrix.indices[at]);
      if (found != among.end() && *found == matrix.indices[at])
        work(found - among.begin(), i) = matrix.values[at];
    }
    work(width + i, i) = 1;
  }
  const Vector sizes = work.topRows(width).cwiseAbs().colwise().maxCoeff();
  const std::size_t before = columns.size();
  for (Eigen::Index i = 0; i < count; ++i) {
    if (count > kLargeBlock) stop_if_cancelled();
    Eigen::Index place = 0;
    const double size = work.col(i).head(width).cwiseAbs().maxCoeff(&place);
    if (!(size > kLeastPivot * sizes[i])) return left_over.push_back(rows[i]);
    columns.push_back(among[place]);
    log_determinant += std::log(size);
    work.col(i) /= double{work(place, i)};
    for (Eigen::Index other = 0; other < count; ++other) {
      const double factor = work(place, other);
      if (other != i && factor != 0)
        work.col(other).head(width + i + 1) -= factor * work.col(i).head(width + i + 1);
    }
  }
  for (Eigen::Index i = 0; i < count; ++i) {
    for (Eigen::Index j = 0; j < count; ++j) {
      if (const double value = work(width + j, i); value != 0)
        inverse.push_back({rows[j], columns[before + i], value});
    }
  }
}

}  // namespace filbert
