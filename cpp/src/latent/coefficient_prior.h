#pragma once

#include <vector>

#include "latent/observed.h"
#include "latent/plain_regression.h"
#include "latent/structure.h"
#include "support/dense.h"

namespace filbert {

// The joint normal prior of the working coefficients.
//
// The default is stated for the linear predictor, so no linear change of the columns alters it:
// along each orthonormal direction that they span over the observed rows, it has sd width * scale
// about a constant level. The width is 5, doubled as often as it takes to be flat where the plain
// regression's likelihood lies. A user's priors replace the marginals of their coefficients, and
// the others keep the default's conditional distribution given those.
struct CoefficientPrior {
  CoefficientPrior(const Design::Structure& structure, const Observed& observed,
                   const PlainRegression& plain);

  Vector mean;
  Matrix precision;
  double log_determinant = 0;
  // Groups of coefficients whose columns are linearly dependent over the observed rows.
  std::vector<std::vector<int>> aliased;
  std::vector<Vector> flat_directions;  // for each group, in the working coefficients
};

// The coefficients that take a visible part in a direction of the working ones.
std::vector<int> coefficients_along(const Design::Structure& structure, const Vector& direction);

}  // namespace filbert
