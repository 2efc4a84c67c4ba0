#pragma once

#include <span>

#include "filbert/tree_fit.h"
#include "tree/problem.h"

namespace filbert::tree {

// Conditional logistic regression on each group alone, by Newton's method on all groups at once.
// It gives the exposures' effects, or NaN where the group's rows leave one unbounded or unknown.
TreeEffects regress_groups(const Problem& problem, std::span<const int> group, int groups,
                           const Job& job);

}  // namespace filbert::tree
