#pragma once

#include <span>

#include "latent/slices.h"

namespace filbert {

// What is believed about an observation's place on its line without its own response: a normal
// distribution.
struct Cavity {
  double mean;
  double variance;
  double start;  // a likely value given the response too
};

// Adds to `out`, for each slice, the log of its likelihood integrated over its cavity, less the log
// likelihood at the cavity's start. `has_units` says that t has those of the response.
void add_log_gain_of_integral(Slices& slices, std::span<const double> family_parameters,
                              std::span<const Cavity> cavities, bool has_units,
                              std::span<double> out);

}  // namespace filbert
