#pragma once

#include <string>
#include <vector>

#include "inference/job.h"

namespace filbert {

// A place from which an ascent may reach another mode.
struct Probe {
  std::string name;
  Vector theta;
  Vector eta;  // where the search for x starts; empty for the mode's own x
};

// For a mode at theta, where the job's evaluator must be. Rival modes are rival explanations: a
// variance that is small or large, a short or a long range, a correlation of either sign, or other
// rows that are the outliers. The likeliest come first.
std::vector<Probe> probes_from(Job& job, const Vector& theta);

}  // namespace filbert
