#pragma once

#include <span>
#include <vector>

#include "filbert/tree_fit.h"
#include "tree/problem.h"

namespace filbert::tree {

// What a regression found beside its estimates.
struct RegressionOutcome {
  bool is_complete = false;          // every column has an estimate
  std::vector<int> separating;       // the columns whose effects grow without bound
  std::vector<double> coefficients;  // where it stopped, for the standardised columns
};

struct GroupRegressions {
  TreeEffects effects;  // of the exposures; NaN where the rows leave one unbounded or unknown
  std::vector<RegressionOutcome> outcomes;
  OwnedBlock information;  // of all the groups' rows, where there are no effects
};

// Conditional logistic regression on each group alone, by Newton's method on all groups at once.
// `group` is by node, and -1 for none.
GroupRegressions regress_groups(const Problem& problem, std::span<const int> group, int groups,
                                const Job& job);

}  // namespace filbert::tree
