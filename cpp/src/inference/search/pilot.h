#pragma once

#include "inference/job.h"
#include "inference/search/laplace_check.h"
#include "inference/search/maximise.h"

namespace filbert {

// Finds the mode of the Laplace posterior of theta, records it in the fit, and leaves the job's
// evaluator there. A fit that will rest on the approximation passes a `check` for it.
Maximum run_pilot(Job& job, double tolerance, LaplaceCheck* check);

// A structured term and the noise can explain the same wiggles, each at a maximum of its own. Given
// one of them, this is a theta from which the search leans towards the other.
std::optional<Vector> rival_start(const Problem& problem, const Vector& found);

// A first guess at the curvature in each element of theta, from how many values inform it.
Vector guess_information(const Problem& problem);

}  // namespace filbert
