#pragma once

#include <functional>

#include "inference/job.h"
#include "inference/search/maximise.h"

namespace filbert {

// Adds the hyperparameters to the fit's summary from the curvature at a maximum. Intervals are
// symmetric in the search's own coordinates, whose first ones `theta_of` maps to theta.
void record_wald_hyperparameters(Job& job, const Maximum& maximum,
                                 const std::function<Vector(const Vector&)>& theta_of);

}  // namespace filbert
