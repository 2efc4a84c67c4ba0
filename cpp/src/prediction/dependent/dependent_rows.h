#pragma once

#include <vector>

#include "filbert/checks.h"
#include "latent/laplace.h"
#include "prediction/draw_set.h"

// The checks of a fit whose responses are not independent given its effects. In a model with strata
// a point is a whole stratum, under its first row that counts. In one without noise it is a row,
// given all the others and the effects that the rows leave free.

namespace filbert {

[[nodiscard]] inline bool has_dependent_rows(const Problem& problem) {
  return problem.exact_rows || problem.observed.totals;
}

// As in filbert/checks.h.
std::vector<double> dependent_log_likelihoods(const Problem& problem, const DrawSet& draws,
                                              const RunOptions& run);
Loo dependent_loo(const Problem& problem, const DrawSet& draws, const RunOptions& run);
// At the first of the draws. A row that holds no information has none.
std::vector<double> dependent_residuals(const Problem& problem, const DrawSet& draws,
                                        const RunOptions& run);

// For laplace_loo: log p(y | the other rows) at the last theta, with all of x integrated out.
void write_left_out_without_noise(Laplace& laplace, std::span<const int> rows,
                                  std::span<double> out);

}  // namespace filbert
