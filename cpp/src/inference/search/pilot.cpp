#include "inference/search/pilot.h"

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "inference/search/masses.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

// A mode with less of the mass than this is left out.
constexpr double kNegligibleLogShare = -12;

// Each row gives the log of a scale a curvature of about 2. Far more than that is rounding, which
// can pass for a maximum.
bool is_rounding(const Problem& problem, const Maximum& mode) {
  constexpr double kMostCurvatureOfRow = 100;
  return mode.point.size() > 0 &&
         mode.curvature.diagonal().maxCoeff() > kMostCurvatureOfRow * problem.observed.total_weight;
}

void refuse_runaway(const Problem& problem, const Maximum& mode) {
  if (const Parameter* own =
          runaway_parameter(problem, mode.point, mode.converged && !is_rounding(problem, mode))) {
    throw FitError(text("The model fits the response exactly, so '", own->name,
                        "' has no estimate. Fix it with priors=, or drop a term."));
  }
  if (!std::isfinite(mode.value) || !mode.covariance().allFinite()) {
    throw FitError("The posterior of the hyperparameters has no mode. Use firmer priors.");
  }
}

double log_volume(const Maximum& peak) {
  DenseCholesky curvature;
  curvature.factorize(peak.curvature);
  return 0.5 * (static_cast<double>(peak.point.size()) * kLogTwoPi - curvature.log_determinant());
}

void check_approximation(Job& job, std::span<Mode> modes) {
  // Among several modes, the way from one to another would look like a shoulder.
  if (modes.size() == 1) note_shoulders(job);
  for (Mode& mode : modes) {
    const double doubt = std::abs(mode.check->error() - modes[0].check->error());
    if (mode.log_mass + doubt < modes[0].log_mass + std::log(kNotableShare)) {
      mode.check.reset();
      continue;
    }
    mode.check->report(mode.peak, [](const Vector& theta) { return theta; });
    if (!mode.peak.converged) {
      job.note(
          "The search for the mode of the hyperparameters did not converge. Try the default, "
          "method=\"nuts\", or firmer priors.");
    }
  }
}

}  // namespace

const Parameter* runaway_parameter(const Problem& problem, const Vector& theta, bool converged) {
  constexpr double kFarthestScale = 20;      // a factor of 5e8 from the start
  constexpr double kFarthestStall = 13;      // 4e5, for a search that rounding has stopped
  constexpr double kFarthestPrecision = 28;  // 1e12
  const double farthest_scale = converged ? kFarthestScale : kFarthestStall;
  const Hyperparameters& hyper = problem.hyper;
  for (int k = 0; k < hyper.size(); ++k) {
    if (hyper.free()[k] < problem.structure.offsets.back().parameters) continue;
    const Parameter& own = hyper.all()[hyper.free()[k]];
    const bool is_scale = own.unit == Parameter::Unit::kResponse;
    const double distance = std::abs(theta[k] - hyper.initial()[k]);
    if (distance > (is_scale ? farthest_scale : kFarthestPrecision)) return &own;
  }
  return nullptr;
}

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

Maximum first_guess(const Problem& problem) {
  Maximum start;
  start.point = as_const_vector(problem.hyper.initial());
  start.curvature = guess_information(problem).asDiagonal();
  return start;
}

SearchOptions options_in_theta(const Problem& problem, double tolerance) {
  constexpr double kReach = 1.5;  // a factor of 4.5 in a standard deviation
  SearchOptions options;
  options.tolerance = tolerance;
  options.reach = Vector::Constant(problem.hyper.size(), kReach);
  return options;
}

std::vector<Mode> run_pilot(Job& job, double tolerance) {
  job.progress.begin("Finding the mode");
  const auto same = [](const Vector& theta) { return theta; };
  const Chart chart{[&](const Vector& theta, Vector& gradient) {
                      job.progress.advance();
                      return job.laplace.log_density(as_span(theta), as_span(gradient));
                    },
                    same, same};
  SearchOptions options = options_in_theta(job.problem, tolerance);
  ModeSearch search(job, chart, first_guess(job.problem), options);
  // The exact sampler visits the settings of switches by itself.
  if (!job.fit.exact && !search.list_switches()) {
    job.note(
        "Too many effects or coefficients have two modes each, as when a level's few rows "
        "disagree, "
        "for the Laplace approximation to list them. Use the default, method=\"nuts\" with "
        "exact=True.");
  }

  std::vector<int> order;
  for (const int index : search.contenders()) {
    Mode& mode = search.modes()[index];
    if (!job.fit.exact) {
      mode.check = std::make_unique<LaplaceCheck>(job);
      options.observe = [&](int axis, double step) { mode.check->observe(axis, step); };
    }
    if (search.go_to(index); !order.empty() && !std::isfinite(mode.peak.value)) continue;
    if (!search.confirm(index, options)) continue;
    if (order.empty()) refuse_runaway(job.problem, mode.peak);
    mode.log_mass = mode.peak.value + log_volume(mode.peak);
    if (order.empty() ||
        runaway_parameter(job.problem, mode.peak.point, mode.peak.converged) == nullptr)
      order.push_back(index);
  }
  const auto log_mass = [&](int index) { return search.modes()[index].log_mass; };
  std::ranges::stable_sort(order, std::greater{}, log_mass);
  const double least = log_mass(order[0]) + kNegligibleLogShare;
  std::erase_if(order, [&](int index) { return log_mass(index) < least; });
  std::vector<Mode> modes = search.finish(order);
  if (!job.fit.exact) check_approximation(job, modes);

  const Maximum& best = modes[0].peak;
  Pilot& pilot = job.fit.pilot;
  pilot.mode = to_std(best.point);
  pilot.inverse_metric = pilot.covariance = to_std(best.covariance());
  pilot.evaluations = job.laplace.evaluations;
  job.fit.approximation.parameters = job.parameters_at(best.point);
  return modes;
}

}  // namespace filbert
