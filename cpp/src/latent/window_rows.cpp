#include "latent/window_rows.h"

#include <algorithm>

#include "support/dense.h"

namespace filbert {
namespace {

constexpr int kWindow = 4;
// The dense matrix then stays in the cache.
constexpr int kMostWindowedColumns = 400;
// Narrower rows are as fast entry by entry, and emptier windows cost more than they save.
constexpr double kLeastWindowedWidth = 6;
constexpr double kLeastWindowFill = 0.6;

using Window = Eigen::Vector4d;

Eigen::Map<const Window> window_at(const std::vector<double>& values, std::size_t window) {
  return Eigen::Map<const Window>(&values[kWindow * window]);
}

}  // namespace

std::optional<WindowRows> WindowRows::of(const SparseMatrix& map, const SparseMatrix& pattern) {
  const double width = map.entries() / std::max(1.0, 1.0 * map.rows);
  const double dense = 1.0 * map.columns * map.columns;
  if (map.columns > kMostWindowedColumns || width < kLeastWindowedWidth ||
      map.rows * width * width < 2 * dense) {
    return std::nullopt;
  }
  WindowRows result;
  result.values_.reserve(map.entries() + map.entries() / kWindow);
  for (int row = 0; row < map.rows; ++row) {
    for (int at = map.starts[row], end = 0; at < map.starts[row + 1]; ++at) {
      if (map.indices[at] >= end) {
        end = std::min(map.indices[at] + kWindow, map.columns);
        result.columns_.push_back(end - kWindow);
        result.values_.resize(result.values_.size() + kWindow);
      }
      result.values_[result.values_.size() - (end - map.indices[at])] = map.values[at];
    }
    result.starts_.push_back(static_cast<int>(result.columns_.size()));
  }
  if (map.entries() < kLeastWindowFill * static_cast<double>(result.values_.size()))
    return std::nullopt;
  result.pattern_ = pattern;
  return result;
}

void WindowRows::add_product(int first, std::span<const double> u, std::span<double> result) const {
  for (std::size_t i = 0; i < result.size(); ++i) {
    Window sum = Window::Zero();
    for (int a = starts_[first + i]; a < starts_[first + i + 1]; ++a)
      sum += window_at(values_, a).cwiseProduct(Window::Map(&u[columns_[a]]));
    result[i] += sum.sum();
  }
}

void WindowRows::add_transposed(int first, std::span<const double> by_row,
                                std::span<double> result) const {
  // Windows that overlap in part would wait for each other's stores, so each has a sum of its own.
  Eigen::Matrix4Xd sums = Eigen::Matrix4Xd::Zero(kWindow, pattern_.rows);
  double* const cells = sums.data();
  const int* const columns = columns_.data();
  const double* const values = values_.data();
  for (std::size_t i = 0; i < by_row.size(); ++i) {
    const double factor = by_row[i];
    for (std::ptrdiff_t a = starts_[first + i], end = starts_[first + i + 1]; a < end; ++a) {
      Window::Map(cells + std::ptrdiff_t{kWindow} * columns[a]) +=
          factor * Window::Map(values + kWindow * a);
    }
  }
  // Not window by window: with SSE2, g++ 12 loses some of those overlapping additions.
  for (int column = 0; column < pattern_.rows; ++column) {
    for (int k = 0; k < std::min(kWindow, column + 1); ++k) result[column] += sums(k, column - k);
  }
}

// In both of these, column i of `dense` holds row i of the lower triangle.
void WindowRows::add_gram(int first, std::span<const double> weights,
                          std::span<double> values) const {
  const std::ptrdiff_t size = pattern_.rows;
  Matrix dense = Matrix::Zero(size, size);
  const int* const columns = columns_.data();
  const double* const entries = values_.data();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::ptrdiff_t begin = starts_[first + i];
    for (std::ptrdiff_t a = begin, end = starts_[first + i + 1]; a < end; ++a) {
      const Window factors = weights[i] * Window::Map(entries + kWindow * a);
      double* const rows = &dense(0, columns[a]);
      for (std::ptrdiff_t b = begin; b <= a; ++b) {
        const Window other = Window::Map(entries + kWindow * b);
        double* const block = rows + columns[b];
        for (int k = 0; k < kWindow; ++k) Window::Map(block + k * size) += factors[k] * other;
      }
    }
  }
  for (int row = 0; row < size; ++row) {
    for (int at = pattern_.starts[row]; at < pattern_.starts[row + 1]; ++at)
      values[at] += dense(pattern_.indices[at], row);
  }
}

void WindowRows::add_variances(int first, std::span<const double> covariance,
                               std::span<double> result) const {
  Matrix dense = Matrix::Zero(pattern_.rows, pattern_.rows);
  for (int row = 0; row < pattern_.rows; ++row) {
    for (int at = pattern_.starts[row]; at < pattern_.starts[row + 1]; ++at)
      dense(pattern_.indices[at], row) = (pattern_.indices[at] == row ? 1 : 2) * covariance[at];
  }
  for (std::size_t i = 0; i < result.size(); ++i) {
    Window sum = Window::Zero();
    for (int a = starts_[first + i]; a < starts_[first + i + 1]; ++a) {
      const Window own = window_at(values_, a);
      for (int b = starts_[first + i]; b <= a; ++b) {
        const auto block = dense.block<kWindow, kWindow>(columns_[b], columns_[a]);
        sum += window_at(values_, b).cwiseProduct(block.lazyProduct(own));
      }
    }
    result[i] += sum.sum();
  }
}

}  // namespace filbert
