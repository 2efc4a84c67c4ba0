#include "filbert/model.h"

#include <tuple>

#include "bindings.h"
#include "conversions.h"
#include "filbert/predictors.h"
#include "filbert/run_options.h"

namespace filbert::bindings {
namespace {

using TermParts = std::tuple<std::string, std::shared_ptr<Term>, SparseMatrix*,
                             std::vector<std::string>, std::optional<std::vector<std::string>>>;

// The matrices may be as long as the data, so they are moved out of their Python objects, here and
// in all that follows.
ParameterFormula make_formula(std::string parameter, SparseMatrix& fixed,
                              std::vector<std::string> coefficient_names,
                              const std::vector<TermParts>& terms, const Array<double>& offset) {
  ParameterFormula formula{std::move(parameter),
                           std::exchange(fixed, {}),
                           std::move(coefficient_names),
                           {},
                           as_vector(offset)};
  for (const auto& [name, term, design, covariates, lines] : terms) {
    formula.terms.push_back({name, term, std::exchange(*design, {}), covariates, lines});
  }
  return formula;
}

// The first formula is that of eta.
ModelSpec make_spec(std::shared_ptr<Family> family, const std::vector<ParameterFormula*>& formulas,
                    const Array<double>& exposure, const Array<double>& weights,
                    std::map<std::string, Prior> priors) {
  ParameterFormula& eta = *formulas.at(0);
  ModelSpec spec{.family = std::move(family),
                 .fixed = std::move(eta.fixed),
                 .coefficient_names = std::move(eta.coefficient_names),
                 .terms = std::move(eta.terms),
                 .offset = std::move(eta.offset),
                 .exposure = as_vector(exposure),
                 .weights = as_vector(weights),
                 .priors = std::move(priors)};
  std::vector<ParameterFormula> further;
  for (ParameterFormula* formula : std::span(formulas).subspan(1))
    further.push_back(std::move(*formula));
  const py::gil_scoped_release unlocked;
  return with_formulas(std::move(spec), std::move(further));
}

// `priors` override those of the parts.
ModelSpec make_joint_spec(const std::vector<std::pair<std::string, ModelSpec*>>& parts,
                          const std::map<std::string, std::string>& share,
                          const std::map<std::string, Prior>& priors) {
  std::vector<JointPart> own;
  own.reserve(parts.size());
  for (const auto& [name, spec] : parts) own.push_back({name, std::move(*spec)});
  const py::gil_scoped_release unlocked;
  ModelSpec spec = join(std::move(own), share);
  for (const auto& [key, prior] : priors) spec.priors[key] = prior;
  return spec;
}

Design make_design(ModelSpec& spec, py::object ordering) {
  spec.ordering = as_ordering(std::move(ordering));
  const py::gil_scoped_release unlocked;
  return Design(std::move(spec));
}

std::vector<std::string> term_names(const Design& design) {
  std::vector<std::string> names;
  for (const ModelTerm& term : design.spec().terms) names.push_back(term.name);
  for (const SharedTerm& term : design.spec().shared) names.push_back(term.name);
  return names;
}

Model make_model(const Design& design, const Array<double>& values, const Array<double>& trials,
                 const Array<double>& upper, const Array<double>& entry) {
  const py::gil_scoped_release unlocked;
  return {design, {as_vector(values), as_vector(trials), as_vector(upper), as_vector(entry)}};
}

py::list priors_in_force(const Model& model) {
  py::list result;
  for (const auto& [name, prior, joint, lower, upper] : model.priors()) {
    result.append(py::make_tuple(name, prior, joint, py::make_tuple(lower, upper)));
  }
  return result;
}

py::tuple value_and_gradient(LaplaceMarginal& marginal, const Array<double>& theta) {
  std::vector<double> gradient(theta.size());
  double value = 0;
  {
    const py::gil_scoped_release unlocked;
    value = marginal.log_density(as_span(theta), gradient);
  }
  return py::make_tuple(value, as_array(std::move(gradient)));
}

}  // namespace

void bind_model(py::module_& module) {
  py::class_<ParameterFormula>(module, "Formula").def(py::init(&make_formula));
  py::class_<ModelSpec>(module, "ModelSpec")
      .def(py::init(&make_spec))
      .def("set_strata",
           [](ModelSpec& spec, const Array<int>& codes) { spec.strata = as_vector(codes); })
      .def_static("joint", &make_joint_spec);
  py::class_<Design>(module, "Design")
      .def(py::init(&make_design))
      .def_property_readonly("term_names", &term_names)
      .def_property_readonly("coefficient_names", &Design::coefficient_names)
      .def_property_readonly("parameter_names", &Design::parameter_names);

  py::class_<Model>(module, "Model")
      .def(py::init(&make_model), py::arg("design"), py::arg("values"), py::arg("trials"),
           py::arg("upper") = py::tuple(), py::arg("entry") = py::tuple())
      .def_property_readonly("response",
                             [](const Model& model) { return as_array(model.response().values); })
      .def_property_readonly("hyper_names", &Model::hyper_names)
      .def("priors", &priors_in_force)
      .def("constrain",
           [](const Model& model, const Array<double>& theta) {
             return as_array(model.constrain(as_span(theta)));
           })
      .def("unconstrain", [](const Model& model, const Array<double>& values) {
        return as_array(model.unconstrain(as_span(values)));
      });

  py::class_<LaplaceMarginal>(module, "LaplaceMarginal")
      .def(py::init([](const Model& model) {
        const py::gil_scoped_release unlocked;
        return LaplaceMarginal(model, {}, available_threads());
      }))
      .def("log_marginal",
           [](LaplaceMarginal& marginal, const Array<double>& theta) {
             const py::gil_scoped_release unlocked;
             return marginal.log_marginal(as_span(theta));
           })
      .def("log_density", &value_and_gradient);
}

}  // namespace filbert::bindings
