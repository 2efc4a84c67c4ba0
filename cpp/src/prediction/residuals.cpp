#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "filbert/checks.h"
#include "prediction/dependent/dependent_rows.h"
#include "prediction/family_values.h"
#include "prediction/predictor.h"
#include "support/special.h"

// A fitted mean would not do here: it is drawn towards the data, so a model with many effects would
// seem to have too small residuals. One joint draw has the distribution of the truth.

namespace filbert {
namespace {

// The distribution may jump at y, and the residual is spread evenly over the jump.
template <typename Cdf>
double quantile_residual(double y, bool discrete, const Cdf& cdf, double share) {
  constexpr double kSmallestTail = std::numeric_limits<double>::epsilon();
  const double below =
      cdf(discrete ? y - 1 : std::nextafter(y, -std::numeric_limits<double>::infinity()));
  return normal_quantile(
      std::clamp(below + share * (cdf(y) - below), kSmallestTail, 1 - kSmallestTail));
}

// Replaces one part's responses, the first of which is this one of the whole model's.
void replace_responses(const Model& model, const DrawSet& one, int part, std::size_t first_response,
                       const RunOptions& run, std::span<double> values) {
  const PredictionRows rows = fitted_rows(model, part);
  const FamilyValues parameters(one, part);
  const Family& family = parameters.family();
  Predictor predictor(one, {model.design(), rows}, run);
  std::vector<int> order = predictor.local_order();
  std::erase_if(order, [&](int row) { return std::isnan(values[row]); });
  predictor.sweep(order, [&](const Tile& tile) {
    const std::vector<double> trials = tile.pick(rows.trials);
    const ConstColumns eta(tile.values.data(), tile.rows.size(), tile.rows.size());
    parameters.for_runs(0, eta, [&](std::size_t first, std::size_t count, auto own) {
      for (std::size_t k = first; k < first + count; ++k) {
        const int row = tile.rows[k];
        Random random = noise_stream(run.seed, Noise::kResiduals, first_response + row + 1);
        const auto cdf = [&](double at) { return family.cdf(at, eta[0][k], trials[k], own); };
        values[row] =
            quantile_residual(values[row], family.traits().discrete, cdf, random.uniform());
      }
    });
  });
}

}  // namespace

std::vector<double> quantile_residuals(const Model& model, const Draws& draws,
                                       const RunOptions& run) {
  const DrawSet all(model.design(), draws);
  const DrawSet one =
      all.only(static_cast<int>(noise_stream(run.seed, Noise::kResiduals, 0)() % all.size()));
  if (has_dependent_rows(model.problem())) return dependent_residuals(model.problem(), one, run);
  std::vector<double> residuals = model.response().values;
  std::size_t first = 0;
  for (int index = 0; const ModelPart& part : model.design().spec().parts) {
    replace_responses(model, one, index++, first, run,
                      std::span(residuals).subspan(first, part.rows));
    first += part.rows;
  }
  return residuals;
}

}  // namespace filbert
