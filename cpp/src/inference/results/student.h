#pragma once

#include <span>

#include "filbert/fit.h"

namespace filbert {

// The t distribution of a contrast's error under maximum likelihood.
struct Student {
  // From the slopes in theta of the logarithm of the contrast's variance.
  Student(const SmallSample& small, std::span<const double> slopes);

  double df;  // Satterthwaite's
  // What multiplies the variance, once those that are estimated at 0 may go below it.
  double factor = 1;
};

}  // namespace filbert
