#include "prediction/row_likelihoods.h"

#include <algorithm>
#include <array>
#include <vector>

#include "filbert/checks.h"
#include "filbert/memory.h"
#include "latent/slices.h"
#include "prediction/dependent/dependent_rows.h"
#include "prediction/predictor.h"

namespace filbert {
namespace {

// One factor of the log likelihood of a tile's rows.
class TileFactor {
 public:
  TileFactor(const Problem& problem, int factor, const Tile& tile)
      : slices_(problem, factor, tile.rows),
        weights_(tile.pick(problem.observed.factors[factor].weights)),
        constants_(tile.rows.size()) {}

  // Returns the predictors that are left for the next factor.
  ConstColumns add(ConstColumns eta, std::span<const double> parameters, bool first_draw,
                   std::span<double> sums) {
    std::array<double, kFamilyBlock> kernels;
    slices_.kernel_at(eta, parameters, std::span(kernels).first(sums.size()));
    if (first_draw || !slices_.traits().parameters.empty())
      slices_.constants(parameters, constants_);
    for (std::size_t k = 0; k < sums.size(); ++k)
      sums[k] += weights_[k] > 0 ? kernels[k] + constants_[k] : 0;
    return {eta.data + slices_.traits().predictors * eta.stride, eta.rows, eta.stride};
  }

 private:
  Slices slices_;
  std::vector<double> weights_;
  std::vector<double> constants_;
};

}  // namespace

void for_row_likelihoods(const Model& model, const DrawSet& draws, int part, const RunOptions& run,
                         const std::function<void(int row, std::span<double> values)>& visit) {
  const Problem& problem = model.problem();
  Predictor predictor(draws, {problem, part}, run);
  std::vector<int> order = predictor.local_order();
  const std::vector<double>& weights = problem.observed.weights_of_part(part);
  std::erase_if(order, [&](int row) { return weights[row] == 0; });
  predictor.sweep(order, [&](const Tile& tile) {
    std::vector<TileFactor> factors;
    for (const int factor : problem.layout.factors_of_part(part))
      factors.emplace_back(problem, factor, tile);
    tile.transform([&](int draw, ConstColumns eta, std::span<double> sums) {
      std::ranges::fill(sums, 0.0);
      for (TileFactor& factor : factors)
        eta = factor.add(eta, draws.family_parameters(draw), draw == 0, sums);
    });
    for (int k = 0; k < tile.size(); ++k) visit(tile.rows[k], tile.of_row(k));
  });
}

std::vector<double> log_likelihood_draws(const Model& model, const Draws& draws,
                                         const RunOptions& run) {
  const DrawSet all(model.design(), draws);
  if (has_dependent_rows(model.problem()))
    return dependent_log_likelihoods(model.problem(), all, run);
  const std::size_t rows = model.response().values.size();
  require_memory(8.0 * all.size() * static_cast<double>(rows), "The pointwise log likelihood");
  std::vector<double> result(rows * all.size());
  std::size_t first = 0;
  for (int part = 0; part < std::ssize(model.design().spec().parts); ++part) {
    const std::vector<double>& weights = model.problem().observed.weights_of_part(part);
    for_row_likelihoods(model, all, part, run, [&](int row, std::span<double> values) {
      std::ranges::transform(values, &result[(first + row) * values.size()],
                             [&](double value) { return weights[row] * value; });
    });
    first += weights.size();
  }
  return result;
}

}  // namespace filbert
