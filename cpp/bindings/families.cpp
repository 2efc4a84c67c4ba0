#include <memory>
#include <string>
#include <vector>

#include "bindings.h"
#include "conversions.h"
#include "filbert/censoring.h"
#include "filbert/errors.h"
#include "filbert/family.h"

namespace filbert::bindings {
namespace {

using Values = std::vector<double>;

void check_parameters(const Family& family, const Values& parameters) {
  if (parameters.size() != family.traits().parameters.size()) {
    throw InputError("The family takes another number of parameters.");
  }
}

std::vector<std::string> parameter_names(const Family& family) {
  std::vector<std::string> names;
  for (const Parameter& parameter : family.traits().parameters) names.push_back(parameter.name);
  return names;
}

// All that a family computes for one block of rows, so that tests can reach it.
py::dict evaluate_family(const Family& family, const Values& response, const Values& trials,
                         const Values& eta, const Values& parameters) {
  check_parameters(family, parameters);
  const std::size_t size = eta.size();
  if (size > kFamilyBlock || response.size() != size || trials.size() != size) {
    throw InputError("The rows must be one block, with a response and trials for each.");
  }
  const Observations rows{response, trials};
  const Values zeros(size);
  std::vector<Values> kernel(4, zeros);
  family.kernel(rows, eta, parameters, {kernel[0], kernel[1], kernel[2], kernel[3]});
  std::vector<std::vector<Values>> slopes(parameters.size(), {zeros, zeros, zeros});
  for (int which = 0; auto& slope : slopes) {
    family.kernel_slopes(rows, eta, parameters, which++, {slope[0], slope[1], slope[2], {}});
  }
  Values constant = zeros, cdf = zeros, weight = zeros, mean = zeros;
  std::vector<Values> constant_slopes(size, Values(parameters.size()));
  for (std::size_t i = 0; i < size; ++i) {
    constant[i] = family.constant(response[i], trials[i], parameters, constant_slopes[i]);
    cdf[i] = family.cdf(response[i], eta[i], trials[i], parameters);
  }
  family.positive_weight(rows, eta, parameters, weight);
  family.mean(eta, trials, parameters, mean);
  using py::literals::operator""_a;
  return py::dict("kernel"_a = kernel, "slopes"_a = slopes, "constant"_a = constant,
                  "constant_slopes"_a = constant_slopes, "weight"_a = weight, "mean"_a = mean,
                  "cdf"_a = cdf);
}

Array<double> simulate_family(const Family& family, double eta, double trials,
                              const Values& parameters, std::size_t count, std::uint64_t seed) {
  check_parameters(family, parameters);
  Random random(seed);
  Values draws(count);
  for (double& draw : draws) draw = family.simulate(eta, trials, parameters, random);
  return as_array(std::move(draws));
}

}  // namespace

void bind_families(py::module_& module) {
  const auto trait = [](auto member) {
    return [member](const Family& family) { return family.traits().*member; };
  };
  py::class_<Family, std::shared_ptr<Family>>(module, "Family")
      .def_property_readonly("name", trait(&FamilyTraits::name))
      .def_property_readonly("takes_trials", trait(&FamilyTraits::takes_trials))
      .def_property_readonly("takes_exposure", trait(&FamilyTraits::takes_exposure))
      .def_property_readonly("concave", trait(&FamilyTraits::concave))
      .def_property_readonly("discrete", trait(&FamilyTraits::discrete))
      .def_property_readonly("parameters", &parameter_names)
      .def("with_precisions",
           [](const Family& family, bool known) {
             return std::const_pointer_cast<Family>(with_precisions(family, known));
           })
      .def("reject", &Family::reject)
      .def("evaluate", &evaluate_family)
      .def("simulate", &simulate_family);
  module.def(
      "make_family",
      [](const std::string& name, const std::string& link, std::vector<std::string> levels) {
        return std::const_pointer_cast<Family>(make_family(name, link, std::move(levels)));
      },
      py::arg("name"), py::arg("link") = "", py::arg("levels") = std::vector<std::string>());
  module.def("censored",
             [](std::shared_ptr<Family> family, double lowest, double highest, bool late_entry) {
               return std::const_pointer_cast<Family>(
                   censored(std::move(family), {lowest, highest, late_entry}));
             });
  module.def("cox_family", [](const Array<double>& values, const Array<double>& trials,
                              const Array<double>& upper, const Array<double>& entry,
                              std::vector<std::string> strata, const Array<double>& weights) {
    const py::gil_scoped_release unlocked;
    return std::const_pointer_cast<Family>(
        cox_family({as_vector(values), as_vector(trials), as_vector(upper), as_vector(entry)},
                   std::move(strata), as_span(weights)));
  });
  module.def("round_counts", [](const Array<double>& values) {
    std::vector<double> rounded = as_vector(values);
    round_counts(rounded);
    return as_array(std::move(rounded));
  });
}

}  // namespace filbert::bindings
