#pragma once

#include <memory>
#include <span>
#include <vector>

#include "latent/terms/weighted_sum.h"

// A walk of order 1 penalises squared steps over their gaps. One of order 2 penalises squared
// changes of slope over the mean of the two gaps (Lindgren and Rue 2008). Times are measured in
// spans, or periods, from the first fitted one, so that nothing depends on their unit.

namespace filbert::terms {

struct Walk {
  int order;
  double period;  // 1, or 0 for none
  std::vector<double> knots;
};

// The precision of u, times `scale`, where the values at the knots are basis * u.
WeightedSum walk_structure(const Walk& walk, const SparseMatrix& basis, double scale = 1);

// The least gap between knots, as a share of their span, at which rounding does not swamp the
// precision.
constexpr double resolution(int order) { return order == 1 ? 1e-6 : 1e-3; }

// The indices of the increasing times that lie about `gap` or more from the last one taken, which
// is at first `start`, and from `end`.
std::vector<int> thinned(std::span<const double> times, double start, double end, double gap);

// `sources` holds the fitted effect at each knot, and `scale` is that of the fitted precision.
std::unique_ptr<LinearExtension> extend_walk(const Walk& walk, const std::vector<int>& sources,
                                             int fitted_size, double scale,
                                             const std::vector<double>& positions);

}  // namespace filbert::terms
