#pragma once

#include <vector>

#include "tree/problem.h"
#include "tree/row_pass.h"

namespace filbert::tree {

// The priors for averaging over tau, omega and the scatter, as log densities of their logarithms.
//
// sqrt(omega) is half Student t with 3 degrees of freedom and a scale of 2.5 on the standardised
// scale. tau is inverse gamma with shape 1/2, tapered in the same way. It has to stay clear of
// zero, where being included means nothing, so its scale is an effect that a typical node of the
// level could just detect: 3 standard errors, and at most 0.5. The root of the scatter is
// log-logistic: a difference too small to see in one outcome, but large enough to matter.
class VariancePrior {
 public:
  VariancePrior(const Problem& problem, const RowSums& sums);

  double log_tau_density(int level, double tau) const;
  double log_omega_density(double omega) const;
  double log_scatter_density(double scatter) const;
  double scatter_quantile(double probability) const;
  // A sampler's start: these variances, raised where they are too small to move from.
  Variances lifted(Variances variances) const;

 private:
  const Problem& problem_;
  Variances detectable_;
};

}  // namespace filbert::tree
