#pragma once

#include <vector>

#include "latent/structure.h"
#include "support/dense.h"

namespace filbert {

// The joint normal prior of the working coefficients.
//
// The default is stated for each linear predictor, so no linear change of the columns alters it:
// along each orthonormal direction that they span over the observed rows, it has sd width * scale
// about a constant level. The width is 5, doubled as often as it takes to be flat where the plain
// regression's likelihood lies. A user's priors replace the marginals of their coefficients, and
// the others keep the default's conditional distribution given those. The cuts of an ordinal
// response are restricted to increase, and `log_determinant` makes up for the mass that this takes.
struct CoefficientPrior {
  // It reads the problem's structure, observations and plain regression.
  explicit CoefficientPrior(const Model::Problem& problem);

  Vector mean;
  Vector level;  // the default's mean, at which every response is possible
  Matrix precision;
  double log_determinant = 0;
  // Terms that can pass through every response leave x without a mode if the noise has a predictor:
  // the joint density grows for ever as the noise vanishes. This further precision of that
  // predictor's coefficients restores one, for uses that need it only roughly. Empty without such
  // a predictor.
  Matrix anchor;
  // Groups of coefficients whose columns are linearly dependent over the observed rows.
  std::vector<std::vector<int>> aliased;
  std::vector<Vector> flat_directions;  // for each group, in the working coefficients
};

// The coefficients that take a visible part in a direction of the working ones.
std::vector<int> coefficients_along(const Design::Structure& structure, const Vector& direction);

}  // namespace filbert
