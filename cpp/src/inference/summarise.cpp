#include <cmath>

#include "filbert/errors.h"
#include "inference/ml/estimates.h"
#include "inference/results/levels.h"
#include "inference/results/wald.h"
#include "inference/results/weighted_values.h"
#include "latent/problem.h"
#include "support/special.h"

namespace filbert {
namespace {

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
