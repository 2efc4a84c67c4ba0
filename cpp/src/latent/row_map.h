#pragma once

#include <span>

#include "latent/structure.h"

namespace filbert {

// A, the map from x to the linear predictors. Its rows of shared terms carry their loadings, so it
// depends on the parameters. It refers to the structure and to those.
class RowMap {
 public:
  RowMap(const Design::Structure& structure, std::span<const double> parameters)
      : structure_(structure), parameters_(parameters) {}

  // result += A x, and result = A' by_row.
  void add_product(std::span<const double> x, std::span<double> result, int threads) const;
  void transposed_product(std::span<const double> by_row, std::span<double> result) const;
  // The first of those for the rows from `first`, as many as `result` has.
  void add_product(int first, std::span<const double> x, std::span<double> result) const;
  // The coefficients' part of the second.
  void coefficients_product(std::span<const double> by_row, std::span<double> result) const;

  // What one shared term adds to its predictor, before the loading.
  [[nodiscard]] Vector shared_product(const LoadedRows& shared, std::span<const double> x) const;

 private:
  void add_unloaded(int first, std::span<const double> x, std::span<double> result) const;
  [[nodiscard]] Vector loaded(const LoadedRows& shared, std::span<const double> by_row) const;

  const Design::Structure& structure_;
  std::span<const double> parameters_;
};

}  // namespace filbert
