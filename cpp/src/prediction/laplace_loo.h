#pragma once

#include <span>
#include <vector>

#include "latent/laplace.h"
#include "prediction/draw_set.h"

namespace filbert {

// Evaluates at a draw's hyperparameters, and returns log p(y | theta). Where x has no mode, it
// anchors the noise from then on. Throws FitError if that fails too.
double evaluate_at(const DrawSet& draws, int draw, Laplace& laplace);

// Roughly, the time of one evaluation in tenths of a microsecond.
double evaluation_work(const Problem& problem);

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
