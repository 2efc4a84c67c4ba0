#pragma once

#include "inference/job.h"
#include "inference/maximise.h"

namespace filbert {

// Finds the mode of the Laplace posterior of theta, records it in the fit, and leaves the job's
// evaluator there. A fit that will rest on the approximation (`trusted`) also gets it checked.
Maximum run_pilot(Job& job, double tolerance, bool trusted);

// A first guess at the curvature in each element of theta, from how many values inform it.
Vector guess_information(const Problem& problem);

}  // namespace filbert
