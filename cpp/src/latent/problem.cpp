#include "latent/problem.h"

#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert {
namespace {

// The root mean square of what multiplies one component of a term, over the rows that it reaches.
double covariate_size(const ModelTerm& term, int component, const Observed& observed) {
  const SparseMatrix& design = term.design;
  const int components = term.term->layout().components;
  double squares = 0;
  double total = 0;
  for (int row = 0; row < design.rows; ++row) {
    double sum = 0;
    for (int at = design.starts[row]; at < design.starts[row + 1]; ++at) {
      if (components == 1 || design.indices[at] % components == component)
        sum += std::abs(design.values[at]);
    }
    squares += observed.weights[row] * sum * sum;
    total += sum > 0 ? observed.weights[row] : 0;
  }
  return squares > 0 ? std::sqrt(squares / total) : 1;
}

std::vector<Parameter> in_data_units(const Design::Structure& structure, const Observed& observed) {
  std::vector<Parameter> parameters = structure.parameters;
  for (int k = 0; k < std::ssize(parameters); ++k) {
    Parameter& parameter = parameters[k];
    const int term = structure.term_of(k);
    if (parameter.unit == Parameter::Unit::kAbsolute) continue;
    double unit = observed.scale;
    if (parameter.unit == Parameter::Unit::kEffect && term < structure.term_count()) {
      unit /= covariate_size(structure.spec.terms[term], parameter.component, observed);
    }
    parameter.initial *= unit;
    parameter.usual *= unit;
    parameter.prior = rescaled(parameter.prior, unit);
  }
  return parameters;
}

Response with_whole_counts(Response response, const Family& family) {
  if (family.traits().discrete) round_counts(response.values);
  round_counts(response.trials);
  return response;
}

}  // namespace

Model::Problem::Problem(Design given_design, Response given_response)
    : design(std::move(given_design)),
      structure(design.structure()),
      response(with_whole_counts(std::move(given_response), *structure.spec.family)),
      observed(structure, response),
      hyper(in_data_units(structure, observed), structure.parameter_priors),
      coefficients(structure, observed.weights, observed.level, observed.scale) {}

Model::Model(Design design, Response response)
    : problem_(std::make_shared<const Problem>(std::move(design), std::move(response))) {}

const Design& Model::design() const { return problem_->design; }
const Response& Model::response() const { return problem_->response; }

std::vector<PriorInForce> Model::priors() const {
  const Design::Structure& structure = problem_->structure;
  const CoefficientPrior& joint = problem_->coefficients;
  Vector means(structure.fixed_values.size());
  structure.report_coefficients(as_span(joint.mean), as_span(means));
  Matrix roots = structure.to_coefficients;
  DenseCholesky factor;
  factor.factorize(joint.precision);
  factor.whiten_columns(roots);

  std::vector<PriorInForce> result;
  for (int j = 0; j < means.size(); ++j) {
    const Prior* own = structure.coefficient_prior(j);
    result.push_back(
        {structure.coefficient_names[j],
         own != nullptr ? *own : Prior{Prior::Kind::kNormal, means[j], roots.row(j).norm(), {}},
         own == nullptr});
  }
  for (const Parameter& parameter : problem_->hyper.all())
    result.push_back({parameter.name, parameter.prior, false, parameter.lower, parameter.upper});
  return result;
}

std::vector<std::string> Model::hyper_names() const {
  std::vector<std::string> names;
  for (const int k : problem_->hyper.free())
    names.push_back(problem_->structure.parameter_names[k]);
  return names;
}

std::vector<double> Model::constrain(std::span<const double> theta) const {
  const Hyperparameters& hyper = problem_->hyper;
  if (std::ssize(theta) != hyper.size()) {
    throw InputError(text("theta must have ", hyper.size(), " values, not ", theta.size(), "."));
  }
  std::vector<double> all(hyper.all().size());
  hyper.constrain(theta, all);
  std::vector<double> values;
  for (const int k : hyper.free()) values.push_back(all[k]);
  return values;
}

std::vector<double> Model::unconstrain(std::span<const double> values) const {
  if (std::ssize(values) != problem_->hyper.size()) {
    throw InputError(text("There are ", problem_->hyper.size(), " free hyperparameters, not ",
                          values.size(), "."));
  }
  return problem_->hyper.unconstrain(values);
}

}  // namespace filbert
