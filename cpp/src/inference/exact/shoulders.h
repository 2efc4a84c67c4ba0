#pragma once

#include <vector>

#include "inference/exact/sites.h"

// The likelihood of a family's parameter often levels off on one side: below some point, fewer extra
// zeros or more degrees of freedom make no difference. Only the prior then bounds the coefficients
// of its predictor, and their posterior has a shoulder that reaches many sds beyond any Gaussian
// guide. Steps that follow the guide stick out there, so the chains also move along such lines.

namespace filbert {

// Moves of x that span the shoulders around the guide's mean. The guide must be solved.
std::vector<Vector> find_shoulders(const Problem& problem, GuideGaussian& guide);

}  // namespace filbert
