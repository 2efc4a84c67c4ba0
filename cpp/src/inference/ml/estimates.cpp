#include "inference/ml/estimates.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "inference/ml/likelihood_model.h"
#include "inference/ml/profile.h"
#include "latent/priors/correlation.h"
#include "support/text.h"

namespace filbert {
namespace {

// A correlation matrix that is on a fold has eigenvalues near the fold's floor.
constexpr double kNullEigenvalue = 1e-6;
constexpr double kDeltaStep = 1e-6;

bool is_on_end(Span span, double place) { return place == nearest_end(span, place); }

// The value of a parameter at a place, with a boundary in place of the floor that rounds it off.
double value_or_bound(const LikelihoodChart& chart, const Hyperparameters& hyper, int k, Span span,
                      double place) {
  const double value = chart.value(k, place);
  if (!is_on_end(span, place)) return value;
  const Parameter& parameter = hyper.all()[hyper.free()[k]];
  return value > parameter.initial ? parameter.upper : parameter.lower;
}

void note_rank(Job& job, int term, Eigen::Index rank, int size) {
  job.note(text("The covariance matrix of '", job.problem.structure.spec.terms[term].name,
                "' is on its boundary: it is singular, with rank ", rank, " of ", size,
                ". A simpler model fits as well."),
           false);
}

// For a term that has fixed or tied parameters, given the first of its correlations.
void note_singular_correlations(Job& job, int index) {
  const int size = job.problem.hyper.all()[index].correlation_size;
  Matrix matrix = Matrix::Identity(size, size);
  CorrelationEntry entry;
  for (int at = index; entry.row < size; entry.advance())
    matrix(entry.row, entry.column) = job.fit.approximation.parameters[at++];
  const auto rank = (Spectrum(matrix).values.array() > kNullEigenvalue).count();
  if (rank < size) note_rank(job, job.problem.structure.term_of(index), rank, size);
}

void note_boundaries(const LikelihoodChart& chart, const Vector& point, Job& job) {
  const Hyperparameters& hyper = job.problem.hyper;
  for (int k = 0; k < chart.size(); ++k) {
    const int index = hyper.free()[k];
    const Parameter& parameter = hyper.all()[index];
    if (const CovarianceBlock* block = chart.block_of(k); block != nullptr && block->size() > 1) {
      if (k == block->first() && block->rank(point) < block->size())
        note_rank(job, block->term(), block->rank(point), block->size());
    } else if (parameter.correlation_size > 0) {
      if (hyper.all()[index - 1].correlation_size == 0) note_singular_correlations(job, index);
    } else if (is_on_end(chart.span(k), point[k])) {
      const double bound = value_or_bound(chart, hyper, k, chart.span(k), point[k]);
      job.note(
          text("The estimate of '", parameter.name, "' is on its boundary, ",
               std::isinf(bound) ? "infinity" : text(bound), ": a simpler model fits as well."),
          false);
    }
  }
}

// Whether the limits of either standard deviation behind a correlation include 0, where the
// likelihood is the same for all correlations.
bool has_no_scale(const CovarianceBlock* block, int k, std::span<const Summary> rows) {
  if (block == nullptr) return false;
  for (CorrelationEntry entry; entry.row < block->size(); entry.advance()) {
    if (block->place(entry.row, entry.column) != k) continue;
    return rows[block->first() + entry.row].lower == 0 ||
           rows[block->first() + entry.column].lower == 0;
  }
  return false;
}

}  // namespace

void record_hyperparameters(const LikelihoodChart& chart, const Maximum& peak, Job& job) {
  const Matrix covariance = peak.covariance();
  for (int k = 0; k < chart.size(); ++k) {
    const Measure measure = chart.parameter(k, peak.point);
    const double place = measure.of(peak.point);
    const double error = standard_error(chart, peak, covariance, measure);
    Summary& row = job.fit.summary.emplace_back();
    row.mean = value_or_bound(chart, job.problem.hyper, k, measure.span, place);
    if (std::isinf(row.mean)) row.mean = chart.value(k, place);
    row.median = row.mean;
    // On a boundary the delta method gives zero, so the spread is that of a step inside.
    const double inward = (place > 0 ? -1 : 1) * std::min(error, chart.reach(k));
    row.sd = is_on_end(measure.span, place) ? std::abs(chart.value(k, place + inward) - row.mean)
                                            : std::abs(chart.value(k, place + kDeltaStep * error) -
                                                       chart.value(k, place - kDeltaStep * error)) /
                                                  (2 * kDeltaStep);
  }
  note_boundaries(chart, peak.point, job);
}

void record_pilot(const LikelihoodChart& chart, const Maximum& peak, const Hyperparameters& hyper,
                  Fit& fit) {
  fit.pilot.mode = fit.approximation.points = to_std(chart.theta(peak.point, hyper));
  fit.pilot.inverse_metric = fit.pilot.covariance =
      to_std(sandwich(chart.jacobian(peak.point, hyper),
                      peak.covariance().topLeftCorner(chart.size(), chart.size())));
}

void write_profile_limits(const Model& model, const Fit& fit, const FitOptions& options,
                          const Interval& interval, std::span<Summary> summary) {
  const LikelihoodModel own(model);
  const Problem& problem = own.model().problem();
  Progress progress(options.run.progress);
  const Progress::Employment employment(&progress);
  progress.begin("Profiling the likelihood");
  Profiler profiler(problem, fit, own.latent_of(fit), options, progress, interval);
  const LikelihoodChart& chart = profiler.chart;
  const auto rows = summary.last(chart.size());
  for (int k = 0; k < chart.size(); ++k) {
    // Where the ratio may be 1, every angle fits.
    if (problem.hyper.starts_polar(k - 1) && rows[k - 1].lower == 1) {
      rows[k].lower = rows[k].mean - chart.value(k, std::numbers::pi);
      rows[k].upper = rows[k].mean + chart.value(k, std::numbers::pi);
      continue;
    }
    const Measure measure = chart.parameter(k, profiler.peak.point);
    const bool unbounded = has_no_scale(chart.block_of(k), k, rows);
    const auto limit = [&](int side) {
      const double place =
          unbounded ? end_of(measure.span, side) : profiler.limit(measure, side).place;
      return value_or_bound(chart, problem.hyper, k, measure.span, place);
    };
    std::tie(rows[k].lower, rows[k].upper) = std::minmax({limit(-1), limit(1)});
  }
}

Fit with_intervals(const Model& model, Fit fit, const FitOptions& options) {
  if (!fit.peak.lacks_intervals) return fit;
  write_profile_limits(model, fit, options, Interval(), fit.summary);
  for (Summary& row : std::span(fit.summary).last(model.problem().hyper.size())) {
    // An estimate on a boundary has no standard error but the one that its interval implies.
    if ((row.mean == row.lower || row.mean == row.upper) && std::isfinite(row.upper - row.lower))
      row.sd = (row.upper - row.lower) / kNormal975;
  }
  fit.peak.lacks_intervals = false;
  return fit;
}

}  // namespace filbert
