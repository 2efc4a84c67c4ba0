#pragma once

#include <cmath>
#include <vector>

#include "latent/observed.h"

// A quadratic kernel's trials are its rows' precisions, which are all 1 unless its family takes
// some.

namespace filbert {

// By row: the weight, times any precision.
inline std::vector<double> row_precisions(const RowLayout& layout, const Observed& observed) {
  std::vector<double> result = observed.weights;
  for (std::size_t k = 0; k < layout.factors.size(); ++k) {
    const FactorRows& factor = layout.factors[k];
    for (int row = 0; factor.traits().quadratic && row < factor.rows(); ++row)
      result[factor.first_row + row] *= observed.factors[k].trials[row];
  }
  return result;
}

// The sigma at which the rows' noise variances average 1.
inline double noise_unit(const ObservedFactor& own) {
  double total = 0;
  double variances = 0;
  for (std::size_t row = 0; row < own.weights.size(); ++row) {
    if (own.weights[row] == 0) continue;
    total += own.weights[row];
    variances += own.weights[row] / own.trials[row];
  }
  return std::sqrt(total / variances);
}

}  // namespace filbert
