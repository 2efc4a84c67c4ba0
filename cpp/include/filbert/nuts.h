#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "filbert/run_options.h"
#include "filbert/summary.h"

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

struct NutsOptions {
  RunOptions run;
  int chains = 4;
  int warmup = 1000;  // for each chain
  int draws = 1000;   // for each chain
  double target_accept = 0.8;
  int max_depth = 10;
  std::optional<double> step_size;  // the first one tried, and without warm-up the only one

  // Where every chain starts. By default each starts at a random point between -2 and 2.
  std::vector<double> initial;
  // A guess at the density's covariance, which warm-up refines: n variances or an n by n matrix. By
  // default it is the identity, kept as a matrix up to 30 dimensions.
  std::vector<double> inverse_metric;
};

struct NutsSample {
  std::vector<double> draws;     // chain, draw, coordinate
  std::vector<NutsStats> stats;  // chain, draw
  std::vector<Summary> summary;  // one for each coordinate
};

// Called once for each chain, on the caller's thread.
using DensityFactory = std::function<std::unique_ptr<Density>()>;

// Runs chains of the No-U-Turn sampler on threads. Throws InputError for bad options, and FitError
// if a chain finds no point with a finite density and gradient to start from.
NutsSample sample_nuts(int dimension, const DensityFactory& make_density,
                       const NutsOptions& options = {});

}  // namespace filbert
