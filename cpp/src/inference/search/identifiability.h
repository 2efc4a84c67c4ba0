#pragma once

#include "inference/job.h"

namespace filbert {

// Looks for parameters that the data cannot determine. A Bayesian fit leans on its priors there,
// and notes it. Maximum likelihood has no answer, so for it this throws FitError.
void check_identifiability(Job& job);

}  // namespace filbert
