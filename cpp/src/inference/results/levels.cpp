#include "inference/results/levels.h"

#include <cmath>

#include "filbert/errors.h"
#include "inference/ml/estimates.h"
#include "inference/results/skewed_mixture.h"
#include "inference/results/wald.h"
#include "inference/results/weighted_values.h"
#include "latent/problem.h"
#include "support/special.h"

namespace filbert {
namespace {

void require_stored(bool stored) {
  if (stored) return;
  throw InputError(
      "This fit holds only its 95% intervals, as those from earlier versions do. Fit the model "
      "again for another level.");
}

// A coefficient's error is Student's t, whose scale the default interval gives.
void change_level_of_student(const Interval& interval, Summary& row) {
  if (std::isnan(row.df)) return;
  const double scale = (row.upper - row.lower) / 2 / student_t_quantile(Interval().upper, row.df);
  const double half_width = student_t_quantile(interval.upper, row.df) * scale;
  row.lower = row.mean - half_width;
  row.upper = row.mean + half_width;
}

void change_level_of_ml(const Model& model, const Fit& fit, const Interval& interval,
                        const FitOptions& options, std::span<Summary> rows) {
  for (Summary& row : rows) change_level_of_student(interval, row);
  if (fit.peak.lacks_intervals || model.problem().hyper.size() == 0) return;
  require_stored(!fit.peak.point.empty());
  write_profile_limits(model, fit, options, interval, rows);
}

void change_level_of_hyperparameters(const Hyperparameters& hyper, const Fit& fit,
                                     const Interval& interval, std::span<Summary> rows) {
  const int size = hyper.size();
  if (fit.method == Method::kMode) {
    const std::vector<Summary> wald =
        wald_summaries(hyper, as_const_vector(fit.pilot.mode),
                       Eigen::Map<const Matrix>(fit.pilot.covariance.data(), size, size),
                       fit.approximation.parameters, interval);
    for (int k = 0; k < size; ++k) copy_limits(wald[k], rows[k]);
    return;
  }
  const std::vector<double>& quantiles = fit.approximation.quantiles;
  require_stored(quantiles.size() == rows.size() * kTabulatedScores);
  const Eigen::Map<const Matrix> tables(quantiles.data(), size, kTabulatedScores);
  for (int k = 0; k < size; ++k) {
    rows[k].lower = tabulated_quantile(tables.row(k), -interval.z);
    rows[k].upper = tabulated_quantile(tables.row(k), interval.z);
  }
}

}  // namespace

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

std::vector<Summary> summarise(const Model& model, const Fit& fit, double level,
                               const FitOptions& options) {
  const Interval interval(level);
  const Hyperparameters& hyper = model.problem().hyper;
  const std::size_t coefficients = model.design().coefficient_names().size();
  if (fit.summary.size() != coefficients + hyper.size())
    throw InputError("The fit is not of this model.");
  if (fit.peak.lacks_intervals && options.intervals)
    return summarise(model, with_intervals(model, fit, options), level, options);
  std::vector<Summary> rows = fit.summary;
  if (interval.is_default()) return rows;
  if (fit.method == Method::kMl) {
    change_level_of_ml(model, fit, interval, options, rows);
  } else if (fit.method == Method::kNested || fit.method == Method::kMode) {
    for (std::size_t j = 0; j < coefficients; ++j)
      copy_limits(skewed_coefficient(fit, j, interval), rows[j]);
    change_level_of_hyperparameters(hyper, fit, interval, std::span(rows).subspan(coefficients));
  } else {
    const std::vector<Summary> drawn = summarise_parameters(model, fit.draws, level);
    for (std::size_t k = 0; k < rows.size(); ++k) copy_limits(drawn[k], rows[k]);
  }
  return rows;
}

}  // namespace filbert
