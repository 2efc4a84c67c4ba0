#pragma once

#include <span>
#include <vector>

#include "latent/structure.h"
#include "support/dense.h"

namespace filbert {

// The joint normal prior of the working coefficients.
//
// The default is stated for the linear predictor, so no linear change of the columns alters it:
// along each orthonormal direction that they span over the observed rows, it has sd 5 * scale about
// a constant level. A user's priors replace the marginals of their coefficients, and the others
// keep the default's conditional distribution given those.
struct CoefficientPrior {
  CoefficientPrior(const Design::Structure& structure, std::span<const double> weights,
                   double level, double scale);

  Vector mean;
  Matrix precision;
  double log_determinant = 0;
  // Groups of coefficients whose columns are linearly dependent over the observed rows.
  std::vector<std::vector<int>> aliased;
};

// The coefficients that take a visible part in a direction of the working ones.
std::vector<int> coefficients_along(const Design::Structure& structure, const Vector& direction);

}  // namespace filbert
