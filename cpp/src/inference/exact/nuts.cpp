#include "inference/exact/samplers.h"
#include "inference/search/pilot.h"

namespace filbert {

void fit_nuts(Job& job) {
  const bool exact = job.fit.exact = job.options.exact;
  Recorder recorder(job);
  constexpr double kTolerance = 0.05;  // warm-up goes the rest of the way
  // No surrogate follows so many hyperparameters, and a Gaussian response's marginal is exact.
  constexpr int kMostForSurrogate = 24;
  const auto modes = run_pilot(job, kTolerance);
  const bool by_gradients =
      job.problem.quadratic() && job.problem.hyper.size() > kMostForSurrogate && modes.size() == 1;
  (exact && !by_gradients ? sample_exactly : sample_marginal)(job, modes, recorder);
  recorder.finish();
}

}  // namespace filbert
