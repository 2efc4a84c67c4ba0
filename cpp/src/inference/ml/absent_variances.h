#pragma once

#include <vector>

#include "inference/ml/surface.h"

namespace filbert {

// A variance between groups that is estimated at 0 would drop out of a test, and leave a contrast
// of whole groups with the rows' degrees of freedom. So, for the tests only, such a variance is
// released: it takes one step of Fisher scoring, which leads below 0. In a balanced design that
// gives the mean square of the analysis of variance, and so the exact t test.
//
// `point` is a settled maximum of the restricted likelihood, `covariance` that of the coordinates
// within the boundary, and `slopes` those of the coefficients' moments. For each released
// coordinate, the last two are rewritten to be of the entry of L L' in its place. Returns the step,
// which is empty if nothing was released.
Vector release_absent_variances(LikelihoodSurface& surface, const Vector& point, Matrix& covariance,
                                std::vector<Matrix>& slopes);

}  // namespace filbert
