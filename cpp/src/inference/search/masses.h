#pragma once

#include <span>

#include "inference/job.h"
#include "inference/search/modes.h"

namespace filbert {

// A mode with less of the mass than this goes without a word.
inline constexpr double kNotableShare = 0.01;

// Reports the masses that a method has found for the pilot's modes, and notes a second mode that
// holds enough to make a mean mislead. The fit must have its summary.
void record_masses(Job& job, std::span<const Mode> modes, std::span<const double> log_masses);
// The same for the pilot's own masses.
void record_masses(Job& job, std::span<const Mode> modes);

}  // namespace filbert
