#include <array>

#include "inference/job.h"
#include "inference/nested/conditional_marginals.h"
#include "inference/results/wald.h"
#include "inference/search/masses.h"
#include "inference/search/pilot.h"

namespace filbert {

void fit_mode(Job& job) {
  constexpr double kTolerance = 1e-3;
  const std::vector<Mode> modes = run_pilot(job, kTolerance);
  const Maximum& mode = modes[0].peak;
  const ConditionalMarginals marginals = marginals_here(job);
  record_mixture(job, std::array{&marginals}, std::array{mode.point}, std::array{1.0});
  const std::vector<Summary> rows = wald_summaries(job.problem.hyper, mode.point, mode.covariance(),
                                                   job.fit.approximation.parameters);
  job.fit.summary.insert(job.fit.summary.end(), rows.begin(), rows.end());
  record_masses(job, modes);
  job.fit.log_evidence = modes[0].log_mass;
}

}  // namespace filbert
