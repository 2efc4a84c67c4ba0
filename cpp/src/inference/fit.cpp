#include "filbert/fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "inference/job.h"
#include "inference/ml/likelihood_model.h"
#include "inference/prior/prior_draws.h"
#include "inference/search/identifiability.h"
#include "inference/search/small_basis.h"
#include "support/parallel.h"
#include "support/text.h"

namespace filbert {
namespace {

void check_options(const FitOptions& options) {
  if (options.draws < 1 || options.chains < 1 || options.max_depth < 1 ||
      options.warmup.value_or(0) < 0) {
    throw InputError("draws, chains and max_depth must be at least 1, and warmup at least 0.");
  }
  if (!(options.target_accept > 0 && options.target_accept < 1))
    throw InputError("target_accept must be between 0 and 1.");
  if (const double step = options.step_size.value_or(1); !(step > 0 && std::isfinite(step))) {
    throw InputError("step_size must be positive and finite.");
  }
}

void hear_objections(Job& job) {
  const Design::Structure& structure = job.problem.structure;
  const std::span<const double> parameters = job.fit.approximation.parameters;
  for (int term = 0; term < structure.term_count(); ++term) {
    const ModelTerm& own = structure.spec.terms[term];
    const auto objection = own.term->objection(parameters.subspan(
        structure.offsets[term].parameters, structure.layout(term).parameters.size()));
    if (objection) job.note(text("The term '", own.name, "': ", *objection));
  }
}

void check_finite(const Fit& fit) {
  for (std::size_t k = 0; k < fit.names.size(); ++k) {
    if (std::isfinite(fit.summary[k].mean) && !std::isinf(fit.summary[k].sd)) continue;
    throw FitError(text("The estimate of '", fit.names[k],
                        "' is not finite. Check the scale of the data and the priors."));
  }
}

void run_job(Job& job) {
  switch (job.options.method) {
    case Method::kNuts:
      fit_nuts(job);
      break;
    case Method::kNested:
      fit_nested(job);
      break;
    case Method::kMode:
      fit_mode(job);
      break;
    case Method::kMl:
      fit_ml(job);
      break;
    case Method::kPrior:  // it has no search, and so no job
      break;
  }
  hear_objections(job);
  check_bases(job);
  check_finite(job.fit);
}

// The exact sampler and the full likelihood need the mode of x only as a start, so where there is
// none they can start from an anchored one.
Fit run_method(const Model& model, const FitOptions& options) {
  Job job(model, options);
  const Progress::Employment employment(&job.progress);
  check_identifiability(job);
  const CoefficientPrior& coefficients = job.problem.coefficients;
  Fit checked = job.fit;
  try {
    run_job(job);
  } catch (const FitError&) {
    if (coefficients.anchor.size() == 0) throw;
    const bool needs_mode = options.method == Method::kMl ? options.reml : !job.fit.exact;
    if (needs_mode) {
      throw FitError(
          "The Laplace approximation finds no mode, as when the terms can follow the response so "
          "closely that no noise is left for its formula. Use the default method, or \"ml\" "
          "without "
          "reml.");
    }
    job.fit = std::move(checked);
    job.laplace.anchor_noise(coefficients.level);
    run_job(job);
  }
  return std::move(job.fit);
}

}  // namespace

Job::Job(const Model& model, const FitOptions& options)
    : problem(model.problem()),
      options(options),
      threads(resolve_threads(options.run.threads)),
      progress(options.run.progress),
      laplace(problem, options.newton, threads, &progress) {
  fit.method = options.method;
  fit.names = problem.structure.coefficient_names;
  for (std::string& name : model.hyper_names()) fit.names.push_back(std::move(name));
}

int Job::affordable_evaluations() const {
  const Design::Structure& structure = problem.structure;
  // In units of a tenth of a microsecond. Hyperparameters cost a pass over their term's pieces.
  constexpr double kOverhead = 50;
  const double hypers = problem.hyper.size();
  return static_cast<int>(1e6 /
                          (kOverhead + hypers * hypers + structure.rows() + 2 * structure.size() +
                           structure.gaussian->symbolic.flops() / 100));
}

void Job::note(std::string message, bool serious) {
  if (std::ranges::count(fit.findings, message, &Finding::message) == 0)
    fit.findings.push_back({std::move(message), serious});
}

std::vector<double> Job::parameters_at(const Vector& theta) const {
  std::vector<double> values(problem.hyper.all().size());
  problem.hyper.constrain(as_span(theta), values);
  problem.hyper.turn_towards(fit.approximation.parameters, values);
  return values;
}

bool Fit::converged() const { return std::ranges::none_of(findings, &Finding::serious); }

Fit fit(const Model& model, const FitOptions& options) {
  check_options(options);
  if (options.method == Method::kPrior) return draw_from_prior(model, options);
  if (options.method != Method::kMl) return run_method(model, options);
  const LikelihoodModel own(model);
  Fit result = run_method(own.model(), options);
  own.restore(result);
  if (options.intervals) return with_intervals(model, std::move(result), options);
  return result;
}

}  // namespace filbert
