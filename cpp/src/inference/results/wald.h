#pragma once

#include "inference/job.h"
#include "inference/search/maximise.h"

namespace filbert {

// Adds the hyperparameters to the fit's summary from the curvature at a maximum. Intervals are
// symmetric in theta.
void record_wald_hyperparameters(Job& job, const Maximum& maximum);

}  // namespace filbert
