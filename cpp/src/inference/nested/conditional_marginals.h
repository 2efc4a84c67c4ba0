#pragma once

#include <span>

#include "inference/job.h"
#include "inference/search/effect_cumulants.h"

namespace filbert {

struct Moments {
  Vector mean;
  Vector sd;
  Vector skewness;
};

// The posterior of x given one theta.
struct ConditionalMarginals {
  // Read from the evaluator's last evaluation. Without `cumulants` the effects are left out.
  // `corrected` shifts the means from the mode and finds the skewness.
  ConditionalMarginals(const Laplace& laplace, const EffectCumulants* cumulants,
                       bool corrected = true);

  Moments coefficients;
  Matrix covariance;  // of the coefficients
  Moments effects;
  Vector latent;  // the mean of u
};

// Those of the job's own evaluator, with the effects if the job wants them.
ConditionalMarginals marginals_here(const Job& job, bool corrected = true);

// Records the mixture of these as the fit's coefficients, effects and approximation.
void record_mixture(Job& job, std::span<const ConditionalMarginals* const> components,
                    std::span<const Vector> points, std::span<const double> weights);

}  // namespace filbert
