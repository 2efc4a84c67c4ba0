#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "sparse/analysis.h"

// The dense products that all work on panels comes down to. A panel's rows are already laid out as
// a matrix product wants them, so nothing is packed, and results go straight to their sparse
// places.
//
// `Lanes` is a double or a Quad: one column of the other operand, or four. A `width` is an int or,
// for the narrow panels that make up thin factors, a constant.

namespace filbert {

using Quad = Eigen::Array<double, kQuad, 1>;

template <int Value>
using Constant = std::integral_constant<int, Value>;

template <typename Work>
void with_width(const Panel& panel, const Work& work) {
  if (panel.width == 1) {
    work(Constant<1>());
  } else if (panel.width == kQuad) {
    work(Constant<kQuad>());
  } else {
    work(panel.width);
  }
}

template <typename Width>
inline constexpr int kCapacity = Width::value;
template <>
inline constexpr int kCapacity<int> = kWidestPanel;

// One element for each column of a panel.
template <typename Lanes, typename Width>
using PerColumn = std::array<Lanes, kCapacity<Width>>;

// The lanes that tile a panel's rows.
template <typename Width>
using LanesOf = std::conditional_t<kCapacity<Width> == 1, double, Quad>;

template <typename Lanes>
inline constexpr int kLaneCount = std::is_same_v<Lanes, Quad> ? kQuad : 1;

template <typename Lanes>
Lanes zero_lanes() {
  if constexpr (kLaneCount<Lanes> == 1) {
    return 0;
  } else {
    return Lanes::Zero();
  }
}

// The array of element(0), element(1) and so on. It is born in registers, where one that a loop
// fills is first written to memory in pieces.
template <int Count, typename Element>
auto tabulate(const Element& element) {
  return [&]<int... Index>(std::integer_sequence<int, Index...>) {
    return std::array{element(Index)...};
  }(std::make_integer_sequence<int, Count>());
}

template <typename Lanes, int Count>
auto zero_sums() {
  return tabulate<Count>([](int) { return zero_lanes<Lanes>(); });
}

// The lanes that start at a value, to be read or written.
template <typename Lanes, typename Value>
decltype(auto) lanes_at(Value* values) {
  if constexpr (kLaneCount<Lanes> == 1) {
    return *values;
  } else {
    return Eigen::Map<std::conditional_t<std::is_const_v<Value>, const Lanes, Lanes>>(values);
  }
}

template <typename Value>
Value* row_at(Value* values, int width, int row) {
  return values + static_cast<std::ptrdiff_t>(width) * row;
}

// Calls sink(i, sum over k < depth of a(i, k) * b[k]) for each row i in [begin, end). Every sum is
// taken in the same order, however the rows are divided. The sink may overwrite row i.
template <int Tile = 8, typename Lanes, typename Width, typename Sink>
void multiply_rows(const double* a, Width width, int depth, int begin, int end, const Lanes* b,
                   const Sink& sink) {
  if constexpr (kCapacity<Width> <= kQuad) {
    const auto held = tabulate<kCapacity<Width>>([&](int k) { return b[k]; });
    for (int i = begin; i < end; ++i) {
      const double* row = row_at(a, width, i);
      Lanes sum = held[0] * row[0];
      for (int k = 1; k < width; ++k) sum += held[k] * row[k];
      sink(i, sum);
    }
  } else {
    for (; begin + Tile <= end; begin += Tile) {
      auto sums = zero_sums<Lanes, Tile>();
      const double* rows = row_at(a, width, begin);
      for (int k = 0; k < depth; ++k) {
        const Lanes factor = b[k];
        for (int i = 0; i < Tile; ++i) sums[i] += factor * row_at(rows, width, i)[k];
      }
      for (int i = 0; i < Tile; ++i) sink(begin + i, sums[i]);
    }
    if constexpr (Tile > 1) multiply_rows<Tile / 2>(a, width, depth, begin, end, b, sink);
  }
}

// Calls sink(k, sum over i < count of a(i, k) * b(i)) for each column k from `first` on.
template <typename Lanes, int Tile = 2 * kQuad, typename Width, typename Source, typename Sink>
void multiply_columns(const double* a, Width width, int count, const Source& b, const Sink& sink,
                      int first = 0) {
  constexpr int kTile = std::min(Tile, kCapacity<Width>);
  for (; first + kTile <= width; first += kTile) {
    auto sums = zero_sums<Lanes, kTile>();
    for (int i = 0; i < count; ++i) {
      const Lanes factor = b(i);
      const double* row = row_at(a, width, i) + first;
      for (int k = 0; k < kTile; ++k) sums[k] += factor * row[k];
    }
    for (int k = 0; k < kTile; ++k) sink(first + k, sums[k]);
  }
  if constexpr (kTile > kQuad) multiply_columns<Lanes, kQuad>(a, width, count, b, sink, first);
}

// One panel's step of solving L' x = b: own(k) is b at its column k, solved(i) is x at its row i
// below the square, and sink(k, value) takes x at its column k.
template <typename Lanes, typename Width, typename Own, typename Solved, typename Sink>
void back_substitute(const double* panel, Width width, int below, const Own& own,
                     const Solved& solved, const Sink& sink) {
  PerColumn<Lanes, Width> rest;
  multiply_columns<Lanes>(row_at(panel, width, width), width, below, solved,
                          [&](int k, const Lanes& sum) { rest[k] = own(k) - sum; });
  multiply_columns<Lanes>(panel, width, width, [&](int k) { return rest[k]; }, sink);
}

}  // namespace filbert
