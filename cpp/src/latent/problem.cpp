#include "latent/problem.h"

#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "latent/bar_basis.h"
#include "latent/baselines.h"
#include "latent/families/levels.h"
#include "latent/stacking.h"
#include "support/text.h"

namespace filbert {
namespace {

// A term's priors are stated over the rows that this response has, which the design does not know.
Matrix basis_of_priors(const Design::Structure& structure, const Observed& observed, int term,
                       Rebasing& rebasing) {
  const ModelSpec& spec = structure.spec;
  const CovarianceMap of_term{structure.offsets[term].parameters, structure.bar_bases[term]};
  if (of_term.transform.size() == 0) return {};
  const bool same_rows =
      spec.weights.empty() ? !observed.weighted : spec.weights == observed.weights;
  Matrix basis = same_rows ? Matrix() : orthogonal_basis(spec.terms[term], observed.weights, {});
  if (basis.size() == 0) {
    basis = of_term.transform;
  } else {
    rebasing.to_terms.push_back({of_term.first, times(of_term.inverse().transform, basis)});
  }
  rebasing.to_user.push_back({of_term.first, basis});
  return basis;
}

Hyperparameters in_data_units(const Design::Structure& structure, const Observed& observed) {
  Rebasing rebasing;
  std::vector<Vector> sizes;
  for (int term = 0; term < structure.term_count(); ++term) {
    const Matrix basis = basis_of_priors(structure, observed, term, rebasing);
    sizes.push_back(covariate_sizes(structure.spec.terms[term], basis, observed.weights));
  }
  std::vector<Parameter> parameters = structure.parameters;
  const auto change_unit = [](Parameter& parameter, double unit) {
    parameter.initial *= unit;
    parameter.usual *= unit;
    parameter.stride *= unit;
    parameter.prior = rescaled(parameter.prior, unit);
  };
  const auto unit_of = [&](int term, int component) {
    return observed.scales[structure.segment_of_term(term)] / sizes[term][component];
  };
  for (int k = 0; k < structure.offsets.back().parameters; ++k) {
    Parameter& parameter = parameters[k];
    const int term = structure.term_of(k);
    if (parameter.unit == Parameter::Unit::kEffect)
      change_unit(parameter, unit_of(term, parameter.component));
    if (parameter.unit == Parameter::Unit::kResponse)
      change_unit(parameter, observed.scales[structure.segment_of_term(term)]);
  }
  const auto of_families = std::span(parameters).subspan(structure.offsets.back().parameters);
  for (int k = 0; const FactorRows& factor : structure.row_layout.factors) {
    const double noise_unit = observed.factors[k++].noise_unit;
    for (Parameter& parameter : factor.parameters(of_families)) {
      if (parameter.unit != Parameter::Unit::kAbsolute)
        change_unit(parameter, observed.scales[factor.first_segment] * noise_unit);
    }
  }
  for (std::size_t k = 0; k < structure.loaded.size(); ++k) {
    const SharedTerm& shared = structure.spec.shared[k];
    const LoadedRows& rows = structure.loaded[k];
    const double size = covariate_sizes(
        {{}, structure.spec.terms[shared.term].term, shared.design}, {},
        std::span(observed.weights).subspan(rows.target.first, rows.target.count))[0];
    change_unit(parameters[rows.loading],
                observed.scales[shared.predictor] / size / unit_of(shared.term, 0));
  }
  return {std::move(parameters), structure.parameter_priors, std::move(rebasing)};
}

Response with_whole_counts(Response response, const Design& design) {
  const int size = design.structure().row_layout.responses;
  if (std::ssize(response.values) != size)
    throw InputError(text("The response must have a value for each of the ", size, " rows."));
  for (const std::vector<double>* given : {&response.trials, &response.upper, &response.entry}) {
    if (!given->empty() && std::ssize(*given) != size) {
      throw InputError(text("The response's trials and bounds must have a value for each of the ",
                            size, " rows."));
    }
  }
  for (std::size_t first = 0; const ModelPart& part : design.spec().parts) {
    for (std::vector<double>* counts : {&response.values, &response.upper}) {
      if (part.family->traits().discrete && !counts->empty())
        round_counts(std::span(*counts).subspan(first, part.rows));
    }
    if (!part.family->traits().takes_precisions && !response.trials.empty())
      round_counts(std::span(response.trials).subspan(first, part.rows));
    first += part.rows;
  }
  return response;
}

std::vector<double> initial_values(const Hyperparameters& hyper) {
  std::vector<double> all(hyper.all().size());
  hyper.constrain(hyper.initial(), all);
  return all;
}

Design for_response(const Design& design, const Response& response) {
  const auto has_cuts = [](const ModelPart& part) {
    const LevelFamily* family = with_levels(*part.family);
    return family != nullptr && family->ordered();
  };
  if (std::ranges::none_of(design.spec().parts, has_cuts)) return design;
  ModelSpec spec = with_cuts(design.spec(), response);
  spec.ordering = design.structure().same_ordering();
  return Design(std::move(spec));
}

}  // namespace

Model::Problem::Problem(Design given_design, Response given_response)
    : response(with_whole_counts(std::move(given_response), given_design)),
      design(with_baselines_for(std::move(given_design), response)),
      fitted(for_response(design, response)),
      structure(fitted.structure()),
      layout(structure.row_layout),
      observed(structure, response),
      hyper(in_data_units(structure, observed)),
      exact_rows(ExactRows::of(structure, observed, hyper)),
      sums(RowSums::of(structure, observed,
                       of_family(std::span<const double>(initial_values(hyper))), !exact_rows)),
      plain(*this),
      coefficients(*this) {}

Model::Problem::Problem(const Problem& whole, Response fewer)
    : response(std::move(fewer)),
      design(whole.design),
      fitted(whole.fitted),
      structure(fitted.structure()),
      layout(structure.row_layout),
      observed(structure, response),
      hyper(whole.hyper),
      exact_rows(ExactRows::of(structure, observed, hyper)),
      plain(whole.plain),
      coefficients(whole.coefficients) {}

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
  const Hyperparameters& hyper = problem_->hyper;
  for (int k = 0; const Parameter& parameter : hyper.all()) {
    result.push_back(
        {parameter.name, parameter.prior, hyper.rebased(k++), parameter.lower, parameter.upper});
  }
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
