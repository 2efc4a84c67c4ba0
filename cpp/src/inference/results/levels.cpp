#include "inference/results/levels.h"

#include "filbert/errors.h"
#include "inference/results/skewed_mixture.h"
#include "latent/problem.h"

namespace filbert {

void require_stored(bool stored) {
  if (stored) return;
  throw InputError(
      "This fit holds only its 95% intervals, as those from earlier versions do. Fit the model "
      "again for another level.");
}

Summary skewed_coefficient(const Fit& fit, std::size_t coefficient, const Interval& interval) {
  const EffectMarginals& marginals = fit.approximation.coefficient_marginals;
  if (!marginals.weights.empty()) return summarise_mixture(marginals, coefficient, interval);
  require_stored(interval.is_default());
  return fit.summary[coefficient];
}

std::vector<Summary> summarise_parameters(const Model& model, const Draws& draws, double level) {
  std::vector<Summary> rows;
  std::vector<double> values(static_cast<std::size_t>(draws.chains) * draws.count);
  const auto add = [&](const std::vector<double>& source, std::size_t column) {
    for (std::size_t draw = 0; draw < values.size(); ++draw)
      values[draw] = source[draw * (source.size() / values.size()) + column];
    rows.push_back(summarise_draws(values, level));
  };
  for (std::size_t j = 0; j < model.design().coefficient_names().size(); ++j)
    add(draws.coefficients, j);
  for (const int k : model.problem().hyper.free()) add(draws.parameters, k);
  return rows;
}

}  // namespace filbert
