#pragma once

#include <span>

#include "latent/problem.h"

namespace filbert {

// What is believed about a row's linear predictor without its own response: a normal distribution.
struct Cavity {
  double mean;
  double variance;
  double start;  // a likely value given the response too
};

// Writes log p(y) for each of `rows`, with its linear predictor integrated over its cavity.
void integrate_rows(const Problem& problem, std::span<const double> family_parameters,
                    std::span<const int> rows, std::span<const Cavity> cavities,
                    std::span<double> out);

}  // namespace filbert
