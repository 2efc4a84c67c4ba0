#pragma once

#include <optional>

#include "filbert/fit.h"
#include "inference/ml/surface.h"
#include "support/interval.h"

namespace filbert {

// A fit's maximum, as its search left it. Throws InputError if that is not of this chart.
Maximum peak_of(const Fit& fit, const LikelihoodChart& chart, const Problem& problem);

// The standard error of a measure, from the curvature at a settled maximum.
double standard_error(const LikelihoodChart& chart, const Maximum& peak, const Matrix& covariance,
                      const Measure& measure);

// One end of an interval.
struct Limit {
  double place;  // of the measure; the end of its span if the likelihood never falls far enough
  // Where the profile was last seen: at `place`, unless that is infinite. There it has fallen by
  // root^2 / 2, and a further unit of the root would take the measure `pace` farther.
  double seen;
  double root;
  double pace;
};

// Follows the profile likelihood away from a fit's maximum.
class Profiler {
 public:
  // `latent` is the mode of the effects there. It refers to the problem, options and progress.
  Profiler(const Problem& problem, const Fit& fit, const Vector& latent, const FitOptions& options,
           Progress& progress, const Interval& interval = Interval());

  // Below the estimate for side -1, and above it for 1. It does not depend on earlier calls.
  Limit limit(const Measure& measure, int side);

  const LikelihoodChart chart;
  const Maximum peak;
  const Matrix covariance;

 private:
  [[nodiscard]] bool is_quadratic(const Measure& measure, double half_width) const;
  LikelihoodSurface& surface_at_peak();

  const Problem& problem_;
  const FitOptions& options_;
  Progress& progress_;
  double root_;  // at a limit the likelihood has fallen by half its square
  bool reml_;
  Vector mode_;
  // Made when first needed, since a large model's intervals seldom need the profile itself.
  std::optional<Laplace> laplace_;
  std::optional<LikelihoodSurface> surface_;
};

}  // namespace filbert
