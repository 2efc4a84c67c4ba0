#include "inference/exact/samplers.h"
#include "inference/search/pilot.h"

namespace filbert {

void fit_nuts(Job& job) {
  const bool exact = job.fit.exact = job.options.exact;
  Recorder recorder(job);
  constexpr double kTolerance = 0.05;  // warm-up goes the rest of the way
  (exact ? sample_exactly : sample_marginal)(job, run_pilot(job, kTolerance), recorder);
  recorder.finish();
}

}  // namespace filbert
