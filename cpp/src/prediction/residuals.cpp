#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "filbert/checks.h"
#include "latent/families/bounded.h"
#include "prediction/dependent/dependent_rows.h"
#include "prediction/family_values.h"
#include "prediction/predictor.h"
#include "support/special.h"

// A fitted mean would not do here: it is drawn towards the data, so a model with many effects would
// seem to have too small residuals. One joint draw has the distribution of the truth.

namespace filbert {
namespace {

// The residual is spread evenly over the probability of the bounds, or over the distribution's jump
// at an exact response.
template <typename Cdf>
double quantile_residual(Bounds y, bool discrete, const Cdf& finite_cdf, double share) {
  constexpr double kSmallestTail = std::numeric_limits<double>::epsilon();
  const auto cdf = [&](double at) {
    if (std::isinf(at)) return at > 0 ? 1.0 : 0.0;
    return finite_cdf(at);
  };
  if (y.low == y.high) y.low = discrete ? y.high - 1 : std::nextafter(y.high, -kOpenEnd);
  const double below = cdf(y.low);
  const double unseen = cdf(y.entry);
  const double place = (below + share * (cdf(y.high) - below) - unseen) / (1 - unseen);
  return normal_quantile(std::clamp(unseen < 1 ? place : share, kSmallestTail, 1 - kSmallestTail));
}

// Replaces one part's responses, the first of which is this one of the whole model's.
void replace_responses(const Model& model, const DrawSet& one, int part, std::size_t first_response,
                       const RunOptions& run, std::span<double> values) {
  const PredictionRows rows = fitted_rows(model, part);
  const FamilyValues parameters(one, part);
  const Family& family = parameters.family();
  std::vector<Bounds> bounds;
  if (const BoundedFamily* bounded = with_bounds(family)) {
    bounds = bounded
                 ->read({model.response(), static_cast<int>(first_response),
                         static_cast<int>(values.size())})
                 .bounds;
  }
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
        const Bounds y = bounds.empty() ? Bounds{values[row], values[row], -kOpenEnd} : bounds[row];
        values[row] = quantile_residual(y, family.traits().discrete, cdf, random.uniform());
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
