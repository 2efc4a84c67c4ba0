#pragma once

#include <span>

namespace filbert {

// A log density on all of R^n, up to a constant. Each chain has its own, so it may keep state.
class Density {
 public:
  virtual ~Density() = default;

  // Writes the gradient. Minus infinity or NaN rejects the point; an exception ends the run.
  virtual double log_density(std::span<const double> position, std::span<double> gradient) = 0;
};

// What one transition did.
struct NutsStats {
  double lp = 0;
  double acceptance_rate = 0;
  double step_size = 0;
  double energy = 0;
  int tree_depth = 0;
  int n_steps = 0;
  bool diverging = false;
  bool reached_max_treedepth = false;
};

}  // namespace filbert
