#include "latent/row_map.h"

#include <algorithm>

#include "latent/row_chunks.h"

namespace filbert {

void RowMap::add_unloaded(int first, std::span<const double> x, std::span<double> result) const {
  structure_.fixed.add_product(first, x.subspan(structure_.latent_size()), result);
  structure_.latent.add_product(first, x, result);
}

Vector RowMap::shared_product(const LoadedRows& shared, std::span<const double> x) const {
  Vector result = Vector::Zero(shared.target.count);
  add_unloaded(shared.first, x, as_span(result));
  return result;
}

Vector RowMap::loaded(const LoadedRows& shared, std::span<const double> by_row) const {
  return parameters_[shared.loading] *
         as_const_vector(by_row.subspan(shared.target.first, shared.target.count));
}

void RowMap::add_product(int first, std::span<const double> x, std::span<double> result) const {
  add_unloaded(first, x, result);
  for (const auto& [own_first, target, loading] : structure_.loaded) {
    const int from = std::max(first, target.first);
    const int end = std::min(first + static_cast<int>(result.size()), target.first + target.count);
    if (from >= end) continue;
    Vector shared = Vector::Zero(end - from);
    add_unloaded(own_first + from - target.first, x, as_span(shared));
    as_vector(result.subspan(from - first, end - from)) += parameters_[loading] * shared;
  }
}

void RowMap::add_product(std::span<const double> x, std::span<double> result, int threads) const {
  for_row_chunks(structure_.rows(), threads, [&](int first, int count) {
    add_product(first, x, result.subspan(first, count));
  });
}

void RowMap::transposed_product(std::span<const double> by_row, std::span<double> result) const {
  std::ranges::fill(result, 0.0);
  const auto add = [&](int first, std::span<const double> values) {
    structure_.fixed.add_transposed(first, values, result.subspan(structure_.latent_size()));
    structure_.latent.add_transposed(first, values, result);
  };
  for_row_chunks(structure_.rows(), 1,
                 [&](int first, int count) { add(first, by_row.subspan(first, count)); });
  for (const LoadedRows& shared : structure_.loaded)
    add(shared.first, as_span(loaded(shared, by_row)));
}

void RowMap::coefficients_product(std::span<const double> by_row, std::span<double> result) const {
  std::ranges::fill(result, 0.0);
  structure_.fixed.add_transposed(0, by_row, result);
  for (const LoadedRows& shared : structure_.loaded)
    structure_.fixed.add_transposed(shared.first, as_span(loaded(shared, by_row)), result);
}

}  // namespace filbert
