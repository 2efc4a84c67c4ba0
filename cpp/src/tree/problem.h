#pragma once

#include <cstdint>
#include <vector>

#include "support/progress.h"
#include "tree/hierarchy.h"
#include "tree/rows.h"

namespace filbert::tree {

// One number for each level, about its exposures and about its covariates.
struct Variances {
  std::vector<double> tau;
  std::vector<double> omega;
};

// All that a model holds. It never changes, and every worker shares it.
struct Problem {
  Problem(OutcomeTree outcome_tree, TreeData data);

  // A leaf, or a node with data.
  bool is_outcome(int node) const { return has_rows[node] || tree.is_leaf(node); }

  Hierarchy tree;
  Rows rows;
  Shape shape;
  std::vector<bool> has_rows;
  std::vector<std::int64_t> set_counts;  // the cases at or below each node
  // The variance of an effect that moves a typical row's log odds by about 1.
  double exposure_unit;
  double covariate_unit;
};

// The threads that a step may use, and where it listens for cancellation.
struct Job {
  std::uint64_t seed;
  int threads;
  Progress& progress;
};

// How many rounds over the tree cost about as much as `rounds` over a thousand nodes with a few
// columns. It counts arithmetic and not time, so that results can be reproduced.
int affordable(const Problem& problem, double rounds, int least, int most);

// Throws the FitError for a prior so wide that the data leave no digits of it.
[[noreturn]] void refuse_lost_precision();

}  // namespace filbert::tree
