#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "filbert/checks.h"
#include "prediction/predictor.h"
#include "support/special.h"

// A fitted mean would not do here: it is drawn towards the data, so a model with many effects would
// seem to have too small residuals. One joint draw has the distribution of the truth.

namespace filbert {

std::vector<double> quantile_residuals(const Model& model, const Draws& draws,
                                       const RunOptions& run) {
  constexpr double kSmallestTail = std::numeric_limits<double>::epsilon();
  const DrawSet all(model.design(), draws);
  const DrawSet one =
      all.only(static_cast<int>(noise_stream(run.seed, Noise::kResiduals, 0)() % all.size()));
  const Family& family = *model.design().spec().family;
  const auto parameters = one.family_parameters(0);
  const Response& response = model.response();

  std::vector<double> residuals = response.values;
  Predictor predictor(one, fitted_rows(model), run);
  std::vector<int> order = predictor.local_order();
  std::erase_if(order, [&](int row) { return std::isnan(response.values[row]); });
  predictor.sweep(order, [&](const Tile& tile) {
    const std::vector<double> trials = tile.pick(response.trials);
    for (int k = 0; k < tile.size(); ++k) {
      const int row = tile.rows[k];
      const double y = response.values[row];
      const auto cdf = [&](double at) {
        return family.cdf(at, tile.values[k], trials[k], parameters);
      };
      // The distribution may jump at y, and the residual is spread evenly over the jump.
      const double below = cdf(family.traits().discrete
                                   ? y - 1
                                   : std::nextafter(y, -std::numeric_limits<double>::infinity()));
      const double share = noise_stream(run.seed, Noise::kResiduals, row + 1ULL).uniform();
      residuals[row] = normal_quantile(
          std::clamp(below + share * (cdf(y) - below), kSmallestTail, 1 - kSmallestTail));
    }
  });
  return residuals;
}

}  // namespace filbert
