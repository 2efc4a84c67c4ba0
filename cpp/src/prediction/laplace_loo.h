#pragma once

#include <span>
#include <vector>

#include "latent/problem.h"
#include "prediction/draw_set.h"

namespace filbert {

struct LeftOut {
  double log_density;  // log p(y | the other rows)
  double leverage;     // the share of the precision of its linear predictor that the row supplies
  bool reliable;
};

// Leaves each of a part's `rows` out of the Laplace approximation (Vehtari, Mononen, Tolvanen,
// Sivula and Winther 2016), which is exact for a Gaussian response. Only the hyperparameters, at a
// hundred or more of their draws, are left to importance sampling.
std::vector<LeftOut> laplace_loo(const Problem& problem, const DrawSet& draws, int part,
                                 std::span<const int> rows, const RunOptions& run);

}  // namespace filbert
