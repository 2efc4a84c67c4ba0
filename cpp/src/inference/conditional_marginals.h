#pragma once

#include <span>

#include "inference/job.h"

namespace filbert {

struct Moments {
  Vector mean;
  Vector sd;
  Vector skewness;
};

// The posterior of x given one theta.
struct ConditionalMarginals {
  // Read from the evaluator's last evaluation. The effects are left out unless they are wanted.
  // `corrected` shifts the means from the mode and finds the skewness.
  ConditionalMarginals(const Laplace& laplace, bool with_effects, bool corrected = true);

  Moments coefficients;
  Matrix covariance;  // of the coefficients
  Moments effects;
  Vector latent;  // the mean of u
};

// Records the mixture of these as the fit's coefficients, effects and approximation.
void record_mixture(Job& job, std::span<const ConditionalMarginals* const> components,
                    std::span<const Vector> points, std::span<const double> weights);

}  // namespace filbert
