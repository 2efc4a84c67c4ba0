#pragma once

#include <span>
#include <vector>

#include "filbert/run_options.h"
#include "latent/terms/weighted_sum.h"

namespace filbert::terms {

// Scales a sum of one piece so that, in each of its independent blocks, the geometric mean of the
// effects' variances is sd^2, and gives it that parameter. `blocks` holds each effect's block.
// Returns the factor by which each block's precision was multiplied.
std::vector<double> scale_to_unit_variance(WeightedSum& sum, std::span<const int> blocks,
                                           const Ordering& ordering = {},
                                           const RunOptions& run = {});

}  // namespace filbert::terms
