#pragma once

#include <vector>

#include "inference/job.h"
#include "inference/search/maximise.h"
#include "inference/search/modes.h"

namespace filbert {

// The modes of the Laplace posterior that may hold mass, in theta, with the heaviest first. That
// one is recorded in the fit, and the job's evaluator is left there. Unless the fit is exact, each
// has a check of the approximation.
std::vector<Mode> run_pilot(Job& job, double tolerance);

// The initial theta, with a guess at its curvature.
Maximum first_guess(const Problem& problem);
// A guess at the curvature in each element of theta, from how many values inform it.
Vector guess_information(const Problem& problem);
SearchOptions options_in_theta(const Problem& problem, double tolerance);

// Where the model can fit every response exactly, the density grows without bound as the noise
// vanishes, and a search ends only when rounding stops it. This is the parameter that shows it, or
// null.
const Parameter* runaway_parameter(const Problem& problem, const Vector& theta, bool converged);

}  // namespace filbert
