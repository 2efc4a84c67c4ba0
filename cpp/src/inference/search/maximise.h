#pragma once

#include <functional>

#include "support/dense.h"

namespace filbert {

// Returns the value and writes the gradient. Minus infinity marks an impossible point.
using Objective = std::function<double(const Vector& point, Vector& gradient)>;

struct Maximum {
  Vector point;
  Matrix curvature;  // minus the Hessian, or a guess at it; always positive definite
  Vector gradient;
  double value = 0;
  bool converged = false;

  [[nodiscard]] Matrix covariance() const;
};

struct SearchOptions {
  double tolerance = 1e-3;  // on the distance to the maximum, in standard deviations
  Vector reach;             // the longest step along each axis
  double probe = 3e-3;      // the step for differencing the gradient, in standard deviations
  // The rounding error in the values and slopes, where it is known to be large. Differences are
  // then wide and central.
  double noise = 0;

  // Called while the curvature is measured, just after an evaluation: first at the maximum, with
  // axis -1, and then a step along each axis. So others can take differences at no cost.
  std::function<void(int axis, double step)> observe;
  // The start holds its value and gradient, and the objective was last evaluated there.
  bool start_is_evaluated = false;
  // Asked after each step, just after an evaluation there. True ends a climb.
  std::function<bool(const Maximum& reached, int steps)> enough;
};

// Quasi-Newton (BFGS) steps from `start.point`, guessing `start.curvature`. Throws FitError if the
// start is impossible. Both functions leave the objective evaluated at the result.
Maximum climb(const Objective& objective, const Maximum& start, const SearchOptions& options);

// Climbs, measures the curvature by differences, and goes on until that confirms a maximum.
Maximum maximise(const Objective& objective, const Maximum& start, const SearchOptions& options);

}  // namespace filbert
