#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "filbert/tree_model.h"

// Unmatched rows need an intercept. Its prior has to apply where the data are, and not where a
// column such as the year is zero, so the other columns are centred.

namespace filbert::tree {

// The coefficients b of the centred columns are b - share * (centre'b) for the columns as given.
struct Centring {
  std::vector<double> centre;  // by column, like the next; both are empty if nothing is centred
  std::vector<double> share;   // the weights with which covariates add up to 1
};

struct Intercept {
  bool is_missing = true;  // if so, `centring` counts one more column: ones, after the others
  Centring centring;
  std::vector<Finding> findings;
};

// Looks for an intercept among the columns: one that is constant, or several that add up to a
// constant, as the indicators of all a factor's levels do.
Intercept find_intercept(std::span<const TreeColumn> columns, int exposures, std::int64_t rows);

TreeColumn column_of_ones();

}  // namespace filbert::tree
