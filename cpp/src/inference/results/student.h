#pragma once

#include <span>

#include "filbert/fit.h"
#include "inference/results/combination.h"

namespace filbert {

// The t distribution of a contrast's error under maximum likelihood.
struct Student {
  // From the slopes in theta of the logarithm of the contrast's variance.
  Student(const SmallSample& small, std::span<const double> slopes);

  double df;  // Satterthwaite's
  // What multiplies the variance, once those that are estimated at 0 may go below it.
  double factor = 1;
};

// What the t test of a contrast divides by, given a plain standard error above 0.
struct ContrastError {
  ContrastError(const SmallSample& small, const Combination& combination, double sd);

  double error;
  double df;
};

}  // namespace filbert
