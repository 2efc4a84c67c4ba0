#include "prediction/row_likelihoods.h"

#include <algorithm>
#include <vector>

#include "filbert/checks.h"
#include "filbert/memory.h"
#include "latent/problem.h"
#include "prediction/predictor.h"

namespace filbert {
namespace {

void to_log_likelihood(const Problem& problem, const DrawSet& draws, const Tile& tile) {
  const Family& family = problem.family();
  const std::vector<double> y = tile.pick(problem.observed.values);
  const std::vector<double> n = tile.pick(problem.observed.trials);
  // Constants cost more than kernels, so rows with one outcome share theirs.
  std::vector<int> first_alike(y.size());
  for (int k = 0; k < tile.size(); ++k) {
    while (y[first_alike[k]] != y[k] || n[first_alike[k]] != n[k]) ++first_alike[k];
  }
  std::vector<double> constants(y.size());
  tile.transform([&](int draw, std::span<const double> eta, std::span<double> values) {
    const auto parameters = draws.family_parameters(draw);
    family.kernel({y, n}, eta, parameters, {values, {}, {}, {}});
    if (draw == 0 || !parameters.empty()) {
      for (int k = 0; k < tile.size(); ++k) {
        constants[k] = first_alike[k] < k ? constants[first_alike[k]]
                                          : family.constant(y[k], n[k], parameters, {});
      }
    }
    for (int k = 0; k < tile.size(); ++k) values[k] += constants[k];
  });
}

}  // namespace

void for_row_likelihoods(const Model& model, const DrawSet& draws, const RunOptions& run,
                         const std::function<void(int row, std::span<double> values)>& visit) {
  const Problem& problem = model.problem();
  Predictor predictor(draws, fitted_rows(model), run);
  std::vector<int> order = predictor.local_order();
  std::erase_if(order, [&](int row) { return problem.observed.weights[row] == 0; });
  predictor.sweep(order, [&](const Tile& tile) {
    to_log_likelihood(problem, draws, tile);
    for (int k = 0; k < tile.size(); ++k) visit(tile.rows[k], tile.of_row(k));
  });
}

std::vector<double> log_likelihood_draws(const Model& model, const Draws& draws,
                                         const RunOptions& run) {
  const DrawSet all(model.design(), draws);
  const std::vector<double>& weights = model.problem().observed.weights;
  require_memory(8.0 * all.size() * static_cast<double>(weights.size()),
                 "The pointwise log likelihood");
  std::vector<double> result(weights.size() * all.size());
  for_row_likelihoods(model, all, run, [&](int row, std::span<double> values) {
    std::ranges::transform(values, &result[row * values.size()],
                           [&](double value) { return weights[row] * value; });
  });
  return result;
}

}  // namespace filbert
