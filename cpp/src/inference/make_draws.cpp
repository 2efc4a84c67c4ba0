#include "filbert/errors.h"
#include "filbert/fit.h"
#include "filbert/memory.h"
#include "inference/ml/likelihood_draws.h"
#include "inference/results/draws.h"

namespace filbert {

Draws make_draws(const Model& model, const Fit& fit, const FitOptions& options) {
  if (fit.approximation.weights.empty() || options.draws < 1) {
    throw InputError(
        "Draws are made on demand only for a fit without chains, and at least one must be asked "
        "for.");
  }
  // A plan holds a few numbers for each draw and parameter, as the draws themselves do.
  require_memory(32.0 * options.draws * static_cast<double>(fit.names.size()), "The draws");
  Progress progress(options.run.progress);
  const Progress::Employment employment(&progress);
  if (fit.method == Method::kMl) return likelihood_draws(model, fit, options, progress);
  const Problem& problem = model.problem();
  return draw_by_plan(problem, fit, plan_from_design(problem, fit, options), options, progress);
}

}  // namespace filbert
