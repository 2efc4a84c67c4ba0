#pragma once

#include <functional>
#include <span>

#include "filbert/nuts.h"
#include "filbert/random.h"
#include "sampling/metric.h"
#include "support/progress.h"

namespace filbert {

// Throws InputError unless the counts, the target, the depth and the step size make sense.
void check_nuts_options(const NutsOptions& options);

using DrawObserver =
    std::function<void(int draw, std::span<const double> position, const NutsStats& stats)>;

// Warms one chain up from `position` and `metric`, then samples, and returns the metric that it
// sampled with. Of the options it reads those from `warmup` to `step_size`. It advances `progress`
// by one for each transition, and lets it cancel the chain between evaluations of the density.
Metric run_chain(Density& density, std::span<double> position, Metric metric,
                 const NutsOptions& options, Random& random, Progress& progress,
                 const DrawObserver& observe);

}  // namespace filbert
