#pragma once

#include <vector>

#include "latent/laplace.h"

namespace filbert {

// The free hyperparameters, by their places in Hyperparameters::all(), that can change together
// without changing the covariance of the linear predictor and any Gaussian noise, apart from what
// the coefficients absorb. No response could tell those apart. It uses the evaluator's scratch
// space, and must come before its first evaluation.
std::vector<int> inseparable_parameters(Laplace& laplace);

}  // namespace filbert
