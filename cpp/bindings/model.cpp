#include "filbert/model.h"

#include <tuple>

#include "bindings.h"
#include "conversions.h"
#include "filbert/run_options.h"

namespace filbert::bindings {
namespace {

using TermParts = std::tuple<std::string, std::shared_ptr<Term>, SparseMatrix*,
                             std::vector<std::string>, std::optional<std::vector<std::string>>>;

// The matrices may be as long as the data, so they are moved out of their Python objects.
Design make_design(std::shared_ptr<Family> family, SparseMatrix& fixed,
                   std::vector<std::string> coefficient_names, const std::vector<TermParts>& terms,
                   const Array<double>& offset, const Array<double>& exposure,
                   const Array<double>& weights, std::map<std::string, Prior> priors,
                   py::object ordering) {
  ModelSpec spec{.family = std::move(family),
                 .fixed = std::exchange(fixed, {}),
                 .coefficient_names = std::move(coefficient_names),
                 .terms = {},
                 .offset = as_vector(offset),
                 .exposure = as_vector(exposure),
                 .weights = as_vector(weights),
                 .priors = std::move(priors),
                 .ordering = as_ordering(std::move(ordering))};
  for (const auto& [name, term, design, covariates, lines] : terms) {
    spec.terms.push_back({name, term, std::exchange(*design, {}), covariates, lines});
  }
  const py::gil_scoped_release unlocked;
  return Design(std::move(spec));
}

Model make_model(const Design& design, const Array<double>& values, const Array<double>& trials) {
  const py::gil_scoped_release unlocked;
  return {design, {as_vector(values), as_vector(trials)}};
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
  py::class_<Design>(module, "Design")
      .def(py::init(&make_design), py::arg("family"), py::arg("fixed"),
           py::arg("coefficient_names"), py::arg("terms"), py::arg("offset"), py::arg("exposure"),
           py::arg("weights"), py::arg("priors"), py::arg("ordering"))
      .def_property_readonly("coefficient_names", &Design::coefficient_names)
      .def_property_readonly("parameter_names", &Design::parameter_names);

  py::class_<Model>(module, "Model")
      .def(py::init(&make_model))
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
