#pragma once

#include "filbert/random.h"

// Exact draws, in a time that grows only with the log of the counts. The standard library's differ
// between platforms.

namespace filbert {

double draw_beta(double a, double b, Random& random);
double draw_binomial(double trials, double p, Random& random);
double draw_poisson(double mean, Random& random);

}  // namespace filbert
