#include "inference/exact/samplers.h"
#include "inference/search/pilot.h"

namespace filbert {

void fit_nuts(Job& job) {
  const bool exact = job.fit.exact = job.options.exact;
  Recorder recorder(job);
  LaplaceCheck check(job);
  const Maximum mode = run_pilot(job, 0.05, exact ? nullptr : &check);
  (exact ? sample_exactly : sample_marginal)(job, mode, recorder);
  recorder.finish();
}

}  // namespace filbert
