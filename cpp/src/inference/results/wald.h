#pragma once

#include <span>
#include <vector>

#include "latent/priors/hyperparameters.h"
#include "support/dense.h"
#include "support/interval.h"

namespace filbert {

// The free hyperparameters' summaries from the covariance of theta at its mode. Intervals are
// symmetric in theta. Angles are turned towards those of `reference`, the values of all parameters.
std::vector<Summary> wald_summaries(const Hyperparameters& hyper, const Vector& mode,
                                    const Matrix& covariance, std::span<const double> reference,
                                    const Interval& interval = Interval());

}  // namespace filbert
