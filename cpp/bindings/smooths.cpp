#include "filbert/smooths.h"

#include <tuple>

#include "bindings.h"
#include "conversions.h"

namespace filbert::bindings {
namespace {

using terms::Spline;
using ExposureArrays = std::tuple<Array<double>, Array<double>, Array<int>>;

terms::Exposures as_exposures(const ExposureArrays& arrays) {
  const auto& [values, times, series] = arrays;
  return {as_span(values), as_span(times), as_span(series)};
}

void bind_spline(py::module_& module) {
  py::class_<Spline>(module, "Spline")
      .def(py::init(
          [](const Array<double>& knots, bool cyclic) { return Spline(as_vector(knots), cyclic); }))
      .def_static("for_values",
                  [](const Array<double>& values, int size, double period, int dimensions) {
                    return Spline::for_values(as_span(values), {size, period, dimensions});
                  })
      .def_static("for_lags", &terms::lag_spline)
      .def_property_readonly("knots", [](const Spline& spline) { return as_array(spline.knots()); })
      .def_property_readonly("cyclic", &Spline::cyclic)
      .def_property_readonly("points",
                             [](const Spline& spline) { return as_array(spline.points()); })
      .def("design", [](const Spline& spline, const Array<double>& values) {
        return spline.design(as_span(values));
      });
}

void bind_lags(py::module_& module) {
  py::class_<terms::LagSpec>(module, "LagSpec").def(py::init<int, Spline, int>());
  module.def(
      "lag_histories", [](const ExposureArrays& rows, int lags, const ExposureArrays& earlier) {
        return as_array(terms::lag_histories(as_exposures(rows), lags, as_exposures(earlier)));
      });
  module.def("lagged",
             [](const terms::LagSpec& spec, const Spline& spline, const Array<double>& values) {
               return terms::lagged(spec, spline, as_span(values));
             });
  module.def("lagged_design", [](const Array<double>& histories, int lags, const Spline& spline) {
    return terms::lagged_design(as_span(histories), lags, spline);
  });
  module.def("linear_lagged", &terms::linear_lagged);
  module.def("linear_lagged_design", [](const Array<double>& histories, int lags, double origin) {
    return terms::linear_lagged_design(as_span(histories), lags, origin);
  });
}

}  // namespace

void bind_smooths(py::module_& module) {
  bind_spline(module);
  bind_lags(module);
  module.def("smooth", [](const std::vector<std::tuple<std::string, Spline, Array<double>>>& given,
                          bool interaction_only) {
    std::vector<terms::SmoothAxis> axes;
    axes.reserve(given.size());
    for (const auto& [name, spline, values] : given)
      axes.push_back({name, spline, as_span(values)});
    return terms::smooth(axes, interaction_only);
  });
  py::enum_<terms::Averages>(module, "Averages")
      .value("none", terms::Averages::kNone)
      .value("all_but_first", terms::Averages::kAllButFirst)
      .value("all", terms::Averages::kAll);
  module.def("for_each_level", &terms::for_each_level);
}

}  // namespace filbert::bindings
