#pragma once

#include "latent/problem.h"

namespace filbert {

// The rough work of a model's steps, in operations at the pace of a triangular solve.
struct Costs {
  explicit Costs(const Problem& problem) {
    const Design::Structure& structure = problem.structure;
    const GaussianStructure& gaussian = *structure.gaussian;
    const auto entries = static_cast<double>(gaussian.symbolic.entries());
    const double size = structure.size();
    const double coefficients = structure.fixed.size();
    const double columns =
        coefficients + gaussian.constraints.rows + static_cast<double>(gaussian.pins.size());
    const double sweeps = 4 * entries + 8 * size;
    solve = sweeps + 4 * size * columns;
    const bool summed = problem.sums && problem.sums->spare_the_rows;
    rows = summed ? 8.0 * gaussian.pattern.entries() + 4 * size * coefficients
                  : 40.0 * structure.rows();
    product = 8.0 * structure.prior_pattern.entries() + rows / 2;
    // Blocked kernels run four times as fast.
    factor = 0.25 * (gaussian.symbolic.flops() + 4 * size * columns * columns) +
             sweeps * (1 + columns / 4) +
             (problem.sums ? 0 : structure.rows() * (4 + 4 * coefficients)) +
             8.0 * gaussian.pattern.entries();
    factor_bytes = 8 * (entries + size * columns);
  }

  double factor;   // assembling H and factorising it
  double solve;    // both sweeps
  double rows;     // the predictors, the likelihood and its gradient
  double product;  // H times a vector
  double factor_bytes;
};

}  // namespace filbert
