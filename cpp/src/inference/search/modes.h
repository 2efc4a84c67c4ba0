#pragma once

#include <functional>

#include "inference/job.h"
#include "inference/search/maximise.h"

namespace filbert {

// The coordinates that a search runs in, one for each element of theta. The objective must evaluate
// the job's own Laplace approximation.
struct Chart {
  Objective objective;
  std::function<Vector(const Vector& theta)> point_of;
  std::function<Vector(const Vector& point)> theta_of;
};

// Climbs from `start`, and from wherever else a higher maximum may be found. Returns the highest,
// as `climb` would, and leaves the job's evaluator there.
Maximum climb_to_highest(Job& job, const Chart& chart, const Maximum& start,
                         const SearchOptions& options);

}  // namespace filbert
