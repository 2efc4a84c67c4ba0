#pragma once

#include "tree/row_pass.h"

namespace filbert::tree {

// The log likelihood to second order, about a point that follows the posterior mean.
class Expansion {
 public:
  Expansion(const Problem& problem, Coefficients at, const Job& job);

  // Expands again at `goal`, or short of it if the quadratic has overrated it. True if the old
  // quadratic was still accurate at the goal.
  bool move_towards(Coefficients goal);

  [[nodiscard]] const RowSums& sums() const { return sums_; }

 private:
  [[nodiscard]] std::vector<double> errors_at(const Coefficients& to, const RowSums& found) const;

  const Problem& problem_;
  const Job& job_;
  Coefficients at_;
  RowSums sums_;
};

}  // namespace filbert::tree
