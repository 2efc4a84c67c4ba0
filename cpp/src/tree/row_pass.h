#pragma once

#include <vector>

#include "tree/block.h"
#include "tree/problem.h"

// The only step whose cost grows with the rows. It reduces them to a quadratic for each node, in
// the coefficients c of the standardised columns.
//
// A quadratic k + h'c - c'Hc / 2 is stored as the symmetric matrix [H h; h' -2k].

namespace filbert::tree {

// The coefficients of each node's own rows, and zeros for the top of the tree.
struct Coefficients {
  Coefficients(const Problem& problem, bool with_covariance);

  bool uncertain;
  Blocks mean;        // one row each
  Blocks covariance;  // zero between exposures and covariates; empty unless `uncertain`
};

struct RowSums {
  // The log likelihood at the mean or, given a covariance, a lower bound on its expectation.
  double total = 0;
  std::vector<double> value;  // its part from each node's own rows
  // The second-order expansion of each part about the mean, less a constant.
  Blocks expansion;
  // The curvature of the bound, which is what a covariance V costs: tr(bound V) / 2. It is empty
  // without a covariance.
  Blocks bound;
};

// `skipped`, if it is not empty, marks the nodes whose rows are left out.
RowSums pass_over_rows(const Problem& problem, const Coefficients& at, const Job& job,
                       const std::vector<bool>& skipped = {});

// Replaces each expansion by the bound's own quadratic, which touches it at the mean and lies below
// the objective everywhere: a step on it is slow, but cannot fail.
void use_bound_as_expansion(const Problem& problem, const Coefficients& at, RowSums& sums);

}  // namespace filbert::tree
