#pragma once

#include <span>

#include "support/dense.h"

namespace filbert::terms {

// Rounding scatters the zero eigenvalues of a singular covariance to both sides of zero. This
// returns the lower triangle of `correlation` without them, given the `covariance` that it came
// from. Throws InputError if the matrix is further from semidefinite than its digits explain.
Matrix without_rounding(const Matrix& correlation, std::span<const double> covariance);

}  // namespace filbert::terms
