#pragma once

#include "latent/laplace.h"

namespace filbert {

// How the likelihood depends on one sd of an exchangeable term, without a factorisation. Given the
// coefficients, each level's posterior over its prior is a Gaussian, and the levels are taken as
// independent. The coefficients are fitted again at each sd, since a few far levels can drag them.
class LevelScreen {
 public:
  // At the evaluator's last evaluation.
  LevelScreen(Laplace& laplace, int parameter);

  // The log likelihood's slope in log sd, at this change of it.
  [[nodiscard]] double slope(double change) const;

 private:
  // By level, in units of the prior's sd: the Gaussian's precision, its precision times its mean,
  // and how that moves with the coefficients, which are standardised by their posterior.
  Eigen::ArrayXd precisions_;
  Vector shifts_;
  Matrix shift_slopes_;
};

}  // namespace filbert
