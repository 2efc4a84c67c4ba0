#pragma once

#include <memory>

#include "latent/noiseless/exact_rows.h"
#include "sparse/conditional_gaussian.h"

namespace filbert {

// The Gaussian of x on the subspace that leaves every counted row as it is: its covariance is
// T (T' H T)^-1 T'. H must have no entries between u and the coefficients. Its log determinant
// includes that of the pivots twice, so that Laplace's formula keeps its form. It refers to `rows`.
std::unique_ptr<ConditionalGaussian> eliminated_gaussian(const ExactRows& rows, int threads);

}  // namespace filbert
