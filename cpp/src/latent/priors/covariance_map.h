#pragma once

#include <span>

#include "support/dense.h"

namespace filbert {

// A change of basis for a covariance matrix, S to T S T', in a term's own parameters: the standard
// deviations, and then the correlations row by row.
struct CovarianceMap {
  int first = 0;  // the term's first parameter, among all
  Matrix transform;

  // These work in place on arrays that are indexed by all parameters.

  void apply(std::span<double> values) const;
  // The chain rule, at `values` from before the map.
  void pullback(std::span<const double> values, std::span<double> gradient) const;

  // For a unit upper triangular transform.
  [[nodiscard]] CovarianceMap inverse() const;
};

}  // namespace filbert
