#pragma once

#include "latent/laplace.h"

namespace filbert {

// How the likelihood's third derivative acts on each effect, at the evaluator's last evaluation.
// With a_i = l'''_i cov(effect, eta_i)^3, an effect's third cumulant is sum(a_i) to first order.
// The sums run over the effect's own rows: only their covariances are on the pattern, and they
// carry nearly all of it. Lines are left out.
struct EffectCumulants {
  explicit EffectCumulants(const Laplace& laplace);

  Vector variance;
  Vector third;    // sum(a_i)
  Vector squares;  // sum(a_i^2)
};

}  // namespace filbert
