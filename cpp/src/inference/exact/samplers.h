#pragma once

#include "inference/job.h"
#include "inference/results/recorder.h"
#include "inference/search/modes.h"

namespace filbert {

// Each starts from the pilot's modes, records its draws and their summary, and finds the evidence.

// The true joint posterior.
void sample_exactly(Job& job, std::span<const Mode> modes, Recorder& recorder);
// The Laplace marginal of theta around the first mode, with x drawn from its Gaussian
// approximation.
void sample_marginal(Job& job, std::span<const Mode> modes, Recorder& recorder);

}  // namespace filbert
