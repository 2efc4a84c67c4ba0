#include "latent/row_products.h"

#include <algorithm>

#include "filbert/memory.h"
#include "sparse/operations.h"

namespace filbert {

void RowProduct::locate(const SparseMatrix& design, const SparseMatrix& pattern) {
  const auto width = [&](int row) { return design.starts[row + 1] - design.starts[row]; };
  std::size_t entries = 0;
  for (int i = 0; i < count; ++i)
    entries += static_cast<std::size_t>(width(a.first + i)) * width(b.first + i);
  require_memory(static_cast<double>(entries) * sizeof(Entry), "The design of the terms");
  entries_.reserve(entries);
  for (int i = 0; i < count; ++i) {
    for (int p = design.starts[a.first + i]; p < design.starts[a.first + i + 1]; ++p) {
      for (int q = design.starts[b.first + i]; q < design.starts[b.first + i + 1]; ++q) {
        const auto [low, high] = std::minmax(design.indices[p], design.indices[q]);
        const double product = design.values[p] * design.values[q];
        entries_.push_back(
            {i, pattern.find(high, low), product, product * copies() * (low == high ? 1 : 0.5)});
      }
    }
  }
}

double RowProduct::factor(std::span<const double> parameters) const {
  return (a.loading < 0 ? 1 : parameters[a.loading]) * (b.loading < 0 ? 1 : parameters[b.loading]);
}

void RowProduct::add_gram(std::span<const double> weights, std::span<double> values) const {
  for (const Entry& entry : entries_) values[entry.slot] += weights[entry.row] * entry.in_gram;
}

void RowProduct::add_covariances(std::span<const double> covariance,
                                 std::span<double> result) const {
  for (const Entry& entry : entries_) result[entry.row] += covariance[entry.slot] * entry.product;
}

std::vector<RowProduct> row_products(const RowLayout& layout, std::span<const LoadedRows> loaded) {
  const auto runs_of = [&](int first_row) {
    std::vector<RowProduct::Run> runs{{first_row, -1}};
    for (const LoadedRows& shared : loaded) {
      if (shared.target.first == first_row) runs.push_back({shared.first, shared.loading});
    }
    return runs;
  };
  std::vector<RowProduct> products;
  for (const Segment& segment : layout.segments) {
    const auto runs = runs_of(segment.first);
    for (std::size_t i = 1; i < runs.size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j)
        products.emplace_back(runs[i], runs[j], segment.count, segment.first);
    }
  }
  for (const auto& [first, second, count, at] : layout.couplings) {
    for (const auto& a : runs_of(first)) {
      for (const auto& b : runs_of(second)) products.emplace_back(a, b, count, at);
    }
  }
  return products;
}

SparseMatrix joined_rows(const SparseMatrix& design, std::span<const RowProduct> products) {
  const auto is_empty = [&](int row) { return design.starts[row] == design.starts[row + 1]; };
  std::vector<Triplet> sums;
  int rows = 0;
  for (const RowProduct& own : products) {
    for (int i = 0; own.a.first != own.b.first && i < own.count; ++i) {
      if (is_empty(own.a.first + i) || is_empty(own.b.first + i)) continue;
      sums.push_back({rows, own.a.first + i, 1});
      sums.push_back({rows++, own.b.first + i, 1});
    }
  }
  return product(SparseMatrix::from_triplets(rows, design.rows, sums), design);
}

}  // namespace filbert
