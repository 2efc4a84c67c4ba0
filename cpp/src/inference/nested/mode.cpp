#include <array>

#include "inference/job.h"
#include "inference/nested/conditional_marginals.h"
#include "inference/results/wald.h"
#include "inference/search/pilot.h"
#include "support/special.h"

namespace filbert {

void fit_mode(Job& job) {
  LaplaceCheck check(job);
  const Maximum mode = run_pilot(job, job.heavy() ? 0.02 : 1e-3, &check);
  const ConditionalMarginals marginals = marginals_here(job);
  record_mixture(job, std::array{&marginals}, std::array{mode.point}, std::array{1.0});
  record_wald_hyperparameters(job, mode, [](const Vector& theta) { return theta; });

  DenseCholesky curvature;
  curvature.factorize(mode.curvature);
  job.fit.log_evidence =
      mode.value + 0.5 * (job.problem.hyper.size() * kLogTwoPi - curvature.log_determinant());
}

}  // namespace filbert
