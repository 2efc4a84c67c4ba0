#include "inference/pilot.h"

#include <algorithm>

namespace filbert {

Vector guess_information(const Problem& problem) {
  const Design::Structure& structure = problem.structure;
  const double rows = problem.observed.total_weight;
  Vector information(problem.hyper.size());
  for (int k = 0, term = 0; k < information.size(); ++k) {
    const int parameter = problem.hyper.free()[k];
    while (term < structure.term_count() && parameter >= structure.offsets[term + 1].parameters)
      ++term;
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
  options.reach = Vector::Constant(start.point.size(), 1.5);
  if (check != nullptr)
    options.observe = [&](int axis, double step) { check->observe(axis, step); };
  Maximum mode = maximise(objective, start, options);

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
