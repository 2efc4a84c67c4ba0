#pragma once

#include <optional>
#include <span>
#include <vector>

#include "filbert/fit.h"
#include "filbert/model.h"
#include "filbert/run_options.h"

// Checking a fit against its own data, from joint draws: Fit::draws, or those of make_draws. The
// rows of a joint model are those of each part in turn.

namespace filbert {

// Each row's weighted log likelihood, by row, chain and draw with a latent vector. It is 0 for a
// row that does not count, such as one with a missing response.
std::vector<double> log_likelihood_draws(const Model& model, const Draws& draws,
                                         const RunOptions& run = {});

// Leave-one-out cross-validation. A row of weight 4 counts as four rows, each left out in turn.
struct Loo {
  double elpd = 0;  // the sum of log p(y_i | the other rows)
  double se = 0;
  double effective_parameters = 0;

  std::vector<int> rows;          // those that add to the likelihood
  std::vector<double> pointwise;  // for each of them, its part of elpd
  std::vector<double> pareto_k;   // and the shape of the tail of its importance weights
  std::vector<int> approximated;  // the rows whose tail was too heavy
  std::vector<int> unreliable;    // those of them that also decide the hyperparameters
};

// By Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024), after
// integrating out the latent elements that only the row uses. Where the weights still have too
// heavy a tail, the row is removed from the Laplace approximation at draws of the hyperparameters
// instead. With `part`, only that part's rows are left out.
Loo loo(const Model& model, const Draws& draws, const RunOptions& run = {},
        std::optional<int> part = {});

// Leaves out whole groups, such as sites, years or spatial blocks. `groups` has one for each row,
// counted from 0, or -1 for a row that always stays. The result is by group where `loo` is by row.
//
// At each of some draws of the hyperparameters, the effects and coefficients are integrated out
// with and without the group, so the cost grows with groups times rows. Only the hyperparameters
// are left to importance sampling. Throws RowError for a group that the model cannot do without.
Loo loo_by_group(const Model& model, const Draws& draws, std::span<const int> groups,
                 const RunOptions& run = {});

// The standard error of elpd, or of a difference between two, from its parts and the rows' weights.
double standard_error_of_sum(std::span<const double> pointwise, std::span<const double> weights);

// Randomised quantile residuals (Dunn and Smyth 1996) at one draw, which the seed chooses. They are
// standard normal if the model is right. NaN where the response is missing.
std::vector<double> quantile_residuals(const Model& model, const Draws& draws,
                                       const RunOptions& run = {});

}  // namespace filbert
