#pragma once

#include "filbert/fit.h"
#include "support/progress.h"

namespace filbert {

// Draws from a fit by maximum likelihood. The hyperparameters follow their profiles, the
// coefficients their t distributions, and the effects their conditional distribution given both.
Draws likelihood_draws(const Model& model, const Fit& fit, const FitOptions& options,
                       Progress& progress);

}  // namespace filbert
