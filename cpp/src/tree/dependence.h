#pragma once

#include <vector>

#include "tree/block.h"

namespace filbert::tree {

// Columns whose sum, with these weights, is zero. The first has the weight 1.
struct Dependence {
  std::vector<int> columns;
  std::vector<double> weights;
};

// The share of a column's sum of squares that rounding leaves of an exact dependence.
inline constexpr double kExactDependence = 1e-11;

// Inverts a matrix of sums of products without the columns that repeat later ones, to within
// `tolerance` of their sum of squares. Returns a dependence for each of those.
std::vector<Dependence> invert_independent_columns(const Block& products, double tolerance,
                                                   const Block& inverse);

inline std::vector<Dependence> find_dependences(const Block& products, double tolerance) {
  return invert_independent_columns(products, tolerance, OwnedBlock(products.rows, products.rows));
}

}  // namespace filbert::tree
