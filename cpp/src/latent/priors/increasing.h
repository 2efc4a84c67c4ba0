#pragma once

#include "support/dense.h"

namespace filbert {

// The log of the probability that the elements of a normal vector increase. Those without variance
// count as fixed.
double log_probability_increasing(const Vector& mean, const Matrix& covariance);

}  // namespace filbert
