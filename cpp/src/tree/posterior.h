#pragma once

#include "filbert/tree_model.h"
#include "tree/problem.h"
#include "tree/row_pass.h"

// Honest uncertainty. The variational factors ignore each other, which makes them far too narrow,
// so these steps use the joint curvature of the true likelihood instead.

namespace filbert::tree {

struct Centre {
  Coefficients at;      // the posterior mean without scatter
  Variances variances;  // their posterior geometric means
};

// Averages over groupings from the variational optimum in `fit`, and fills in that part of it.
Centre average_groupings(const Problem& problem, const TreeOptions& options, const Job& job,
                         TreeFit& fit);

// Fills in the groups that `fit.selected` makes, and their effects.
void estimate_groups(const Problem& problem, Centre centre, const Job& job, TreeFit& fit);

}  // namespace filbert::tree
