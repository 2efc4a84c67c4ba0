#include "inference/search/pilot.h"

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert {
namespace {

// Where the model can fit every response exactly, the density grows without bound as the noise
// vanishes, and the search ends only when rounding stops it.
void refuse_runaway(const Problem& problem, const Maximum& mode) {
  constexpr double kFarthestScale = 20;      // a factor of 5e8 from the start
  constexpr double kFarthestStall = 13;      // 4e5, for a search that rounding has stopped
  constexpr double kFarthestPrecision = 28;  // 1e12
  const double farthest_scale = mode.converged ? kFarthestScale : kFarthestStall;
  const Hyperparameters& hyper = problem.hyper;
  for (int k = 0; k < hyper.size(); ++k) {
    if (hyper.free()[k] < problem.structure.offsets.back().parameters) continue;
    const Parameter& own = hyper.all()[hyper.free()[k]];
    const bool is_scale = own.unit == Parameter::Unit::kResponse;
    const double distance = std::abs(mode.point[k] - hyper.initial()[k]);
    if (distance <= (is_scale ? farthest_scale : kFarthestPrecision)) continue;
    throw FitError(text("The model fits the response exactly, so '", own.name,
                        "' has no estimate. Fix it with priors=, or drop a term."));
  }
  if (!std::isfinite(mode.value) || !mode.covariance().allFinite()) {
    throw FitError("The posterior of the hyperparameters has no mode. Use firmer priors.");
  }
}

// For a walk that has stopped short of its usual size.
std::optional<Vector> start_smooth(const Problem& problem, const Vector& found) {
  const Hyperparameters& hyper = problem.hyper;
  Vector start(hyper.size());
  bool rough = false;
  for (int k = 0; k < start.size(); ++k) {
    const Parameter& parameter = hyper.all()[hyper.free()[k]];
    start[k] = hyper.unconstrained(k, parameter.yardstick());
    rough = rough || (parameter.usual > 0 && found[k] > start[k] + 2);
  }
  return rough ? std::optional(start) : std::nullopt;
}

// For a structured term that has shrunk while the noise may have taken its place.
std::optional<Vector> start_with_little_noise(const Problem& problem, const Vector& found) {
  const Design::Structure& structure = problem.structure;
  Vector start = as_const_vector(problem.hyper.initial());
  bool shrunk = false;
  bool has_noise = false;
  for (int k = 0; k < start.size(); ++k) {
    const int parameter = problem.hyper.free()[k];
    if (problem.hyper.all()[parameter].unit == Parameter::Unit::kAbsolute) continue;
    if (const int term = structure.term_of(parameter); term < structure.term_count()) {
      shrunk = shrunk || (!structure.layout(term).exchangeable && found[k] < start[k] - 0.5);
      start[k] += 1;
    } else {
      has_noise = true;
      start[k] = std::min(start[k], found[k]) - 2.5;
    }
  }
  return shrunk && has_noise ? std::optional(start) : std::nullopt;
}

}  // namespace

Vector guess_information(const Problem& problem) {
  const Design::Structure& structure = problem.structure;
  const double rows = problem.observed.total_weight;
  Vector information(problem.hyper.size());
  for (int k = 0; k < information.size(); ++k) {
    const int parameter = problem.hyper.free()[k];
    const int term = structure.term_of(parameter);
    const Parameter& declared = problem.hyper.all()[parameter];
    double count = rows;
    if (term < structure.term_count()) {
      count = 0.5 * std::min<double>(rows, structure.layout(term).effects.rows) /
              structure.layout(term).components;
    }
    // A log standard deviation that is seen without noise gets 2 from each value; others get far
    // less.
    information[k] = 1 + count * (declared.unit == Parameter::Unit::kAbsolute ? 0.1 : 1.5);
  }
  return information;
}

std::optional<Vector> rival_start(const Problem& problem, const Vector& found) {
  const std::optional<Vector> smooth = start_smooth(problem, found);
  return smooth ? smooth : start_with_little_noise(problem, found);
}

Maximum run_pilot(Job& job, double tolerance, LaplaceCheck* check) {
  job.progress.begin("Finding the mode");
  const Objective objective = [&](const Vector& theta, Vector& gradient) {
    job.progress.advance();
    return job.laplace.log_density(as_span(theta), as_span(gradient));
  };
  Maximum start;
  start.point = as_const_vector(job.problem.hyper.initial());
  start.curvature = guess_information(job.problem).asDiagonal();
  SearchOptions options;
  options.tolerance = tolerance;
  options.rival_start = [&](const Vector& found) { return rival_start(job.problem, found); };
  options.reach = Vector::Constant(start.point.size(), 1.5);
  if (check != nullptr)
    options.observe = [&](int axis, double step) { check->observe(axis, step); };
  Maximum mode = maximise(objective, start, options);
  refuse_runaway(job.problem, mode);

  if (check != nullptr) check->report(mode, [](const Vector& theta) { return theta; });
  if (check != nullptr && !mode.converged) {
    job.note(
        "The search for the mode of the hyperparameters did not converge. Try the default, "
        "method=\"nuts\", or firmer priors.");
  }
  Pilot& pilot = job.fit.pilot;
  pilot.mode = to_std(mode.point);
  pilot.inverse_metric = pilot.covariance = to_std(mode.covariance());
  pilot.evaluations = job.laplace.evaluations;
  job.fit.approximation.parameters = job.parameters_at(mode.point);
  return mode;
}

}  // namespace filbert
