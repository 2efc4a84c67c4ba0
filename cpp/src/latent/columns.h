#pragma once

#include <cstddef>
#include <span>

namespace filbert {

// Some observations by their predictors, or by pairs of those. Column k starts k strides after the
// first. An output that is not wanted has no rows.
template <typename Number>
struct ColumnsOf {
  ColumnsOf() = default;
  ColumnsOf(Number* first, std::size_t count, std::size_t stride)
      : data(first), rows(count), stride(stride) {}
  explicit ColumnsOf(std::span<Number> only) : data(only.data()), rows(only.size()) {}

  // NOLINTNEXTLINE(misc-explicit-constructor): as a span converts to one of constants
  operator ColumnsOf<const Number>() const { return {data, rows, stride}; }

  [[nodiscard]] bool empty() const { return rows == 0; }
  std::span<Number> operator[](int k) const { return {empty() ? data : data + k * stride, rows}; }

  Number* data = nullptr;
  std::size_t rows = 0;
  std::size_t stride = 0;
};

using Columns = ColumnsOf<double>;
using ConstColumns = ColumnsOf<const double>;

constexpr int pair_count(int predictors) { return predictors * (predictors - 1) / 2; }

// A symmetric matrix for each observation. Its pairs are in the order (1,0), (2,0), (2,1), ...
template <typename Number>
struct SymmetricOf {
  ColumnsOf<Number> diagonal;
  ColumnsOf<Number> pairs;

  std::span<Number> operator()(int i, int j) const {
    if (i == j) return diagonal[i];
    return i > j ? pairs[pair_count(i) + j] : pairs[pair_count(j) + i];
  }
};

using Symmetric = SymmetricOf<double>;
using ConstSymmetric = SymmetricOf<const double>;

}  // namespace filbert
