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
  // Where evaluations are dear, an ascent is given up once this element of theta is back near the
  // mode's: what the others do then is for their own probes to find. -1 for none.
  int watched = -1;
};

// For a mode at theta, where the job's evaluator must be. Rival modes are rival explanations: a
// variance that is small or large, a short or a long range, a correlation of either sign, or other
// rows that are the outliers. The likeliest come first.
std::vector<Probe> probes_from(Job& job, const Vector& theta);

}  // namespace filbert
