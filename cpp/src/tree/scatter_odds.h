#pragma once

#include <span>

#include "tree/gaussian_tree.h"

// The leaves have two explanations, which are equally likely before the data: that some of them
// are included, or that none is and all of them scatter about their parents. A chain would pass
// between the two too rarely, so each is sampled on its own and their evidence is bridged.

namespace filbert::tree {

// The log odds of a scatter with this variance, given a draw of all that the explanations share:
// the inner nodes' effects and the variances. The leaves' inclusions are summed out.
double draw_scatter_log_odds(const Hierarchy& tree, GaussianTree& effects, double scatter,
                             Random& random);

// The posterior probability of scatter, from as many such log odds under either explanation. It is
// Bennett's estimate, the optimal bridge of Meng and Wong.
double scatter_probability(std::span<const double> under_groups,
                           std::span<const double> under_scatter);

}  // namespace filbert::tree
