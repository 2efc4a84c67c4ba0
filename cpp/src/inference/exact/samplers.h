#pragma once

#include "inference/job.h"
#include "inference/results/recorder.h"
#include "inference/search/maximise.h"

namespace filbert {

// Each starts from the pilot's mode, records its draws and their summary, and finds the evidence.

// The true joint posterior.
void sample_exactly(Job& job, const Maximum& mode, Recorder& recorder);
// The Laplace marginal of theta, with x drawn from its Gaussian approximation.
void sample_marginal(Job& job, const Maximum& mode, Recorder& recorder);

}  // namespace filbert
