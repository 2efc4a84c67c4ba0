#include "filbert/terms.h"

#include "bindings.h"
#include "conversions.h"

namespace filbert::bindings {
namespace {

using Doubles = Array<double>;

std::vector<Point> as_points(const Doubles& array) {
  std::vector<Point> points(array.size() / 2);
  const double* next = array.data();
  for (Point& point : points) point = {*next++, *next++};
  return points;
}

// The points after one of a map's two directions, as rows.
template <Point (AzimuthalMap::*kMove)(Point) const>
py::array mapped(const AzimuthalMap& map, const Doubles& xy) {
  std::vector<double> values;
  for (const Point point : as_points(xy)) {
    const auto [x, y] = (map.*kMove)(point);
    values.insert(values.end(), {x, y});
  }
  return as_array(std::move(values)).reshape({xy.size() / 2, py::ssize_t{2}});
}

// A Python function of the parameters, which holds the GIL only while it runs. None is empty.
template <typename Result, typename Returned = Result>
terms::GmrfSpec::Function<Result> as_function(py::object function) {
  if (function.is_none()) return {};
  return [function = share(std::move(function))](std::span<const double> parameters) -> Result {
    const py::gil_scoped_acquire gil;
    const py::object result = (*function)(Doubles(std::ssize(parameters), parameters.data()));
    if constexpr (std::is_same_v<Returned, Doubles>) {
      return as_vector(result.cast<Doubles>());
    } else {
      return result.cast<Result>();
    }
  };
}

TermPointer make_gmrf(
    const std::vector<std::tuple<std::string, double, double, double>>& parameters,
    py::object log_prior, py::object precision, std::vector<SparseMatrix> matrices,
    py::object weights, py::object mean, py::object precision_gradient,
    std::optional<SparseMatrix> pattern, std::optional<SparseMatrix> constraints,
    double difference_step, bool check_initial, py::object ordering) {
  terms::GmrfSpec spec{
      .parameters = {},
      .log_prior = as_function<double>(std::move(log_prior)),
      .precision = as_function<SparseMatrix>(std::move(precision)),
      .matrices = std::move(matrices),
      .weights = as_function<std::vector<double>, Doubles>(std::move(weights)),
      .mean = as_function<std::vector<double>, Doubles>(std::move(mean)),
      .precision_gradient = as_function<std::vector<SparseMatrix>>(std::move(precision_gradient)),
      .pattern = std::move(pattern),
      .constraints = std::move(constraints),
      .difference_step = difference_step,
      .check_initial = check_initial,
      .ordering = as_ordering(std::move(ordering))};
  for (const auto& [name, lower, upper, initial] : parameters) {
    spec.parameters.push_back({name, lower, upper, initial, Prior{}});
  }
  return terms::gmrf(std::move(spec));
}

void bind_mesh(py::module_& module) {
  py::class_<Mesh>(module, "Mesh")
      .def(py::init([](const Doubles& vertices, const Array<int>& corners, bool sphere) {
        std::vector<Triangle> triangles(corners.size() / 3);
        const int* next = corners.data();
        for (Triangle& triangle : triangles) triangle = {*next++, *next++, *next++};
        return Mesh(as_points(vertices), std::move(triangles),
                    sphere ? Surface::kSphere : Surface::kPlane);
      }))
      .def("locate",
           [](const Mesh& mesh, const Doubles& xy) { return as_array(mesh.locate(as_points(xy))); })
      .def("longest_edges",
           [](const Mesh& mesh) {
             std::vector<double> lengths;
             for (const Triangle& one : mesh.triangles()) lengths.push_back(mesh.longest_edge(one));
             return as_array(std::move(lengths));
           })
      .def("design",
           [](const Mesh& mesh, const Doubles& xy) { return mesh.design(as_points(xy)); });
  module.attr("EARTH_RADIUS") = kEarthRadius;
  py::class_<AzimuthalMap>(module, "AzimuthalMap")
      .def(py::init([](const Doubles& degrees) { return AzimuthalMap(as_points(degrees)); }))
      .def("to_plane", &mapped<&AzimuthalMap::to_plane>)
      .def("to_sphere", &mapped<&AzimuthalMap::to_sphere>);
  module.def("sampled_areas", [](const Doubles& xy) {
    SampledAreas areas = sampled_areas(as_points(xy));
    return py::make_tuple(as_array(std::move(areas.of_point)), as_array(std::move(areas.extents)));
  });
}

void bind_term(py::module_& module) {
  py::class_<NewLevels>(module, "NewLevels")
      .def(py::init([](int count, const Doubles& positions, std::vector<NewLevels> factors) {
             return NewLevels{count, as_vector(positions), std::move(factors)};
           }),
           py::arg("count") = 0, py::arg("positions") = py::list(),
           py::arg("factors") = py::list());
  py::class_<Term, py::smart_holder>(module, "Term")
      .def_property_readonly("size", [](const Term& term) { return term.layout().size(); })
      .def_property_readonly("effect_count",
                             [](const Term& term) { return term.layout().effects.rows; })
      .def_property_readonly("line_count",
                             [](const Term& term) { return term.layout().lines.columns; })
      .def_property_readonly("constraint_count",
                             [](const Term& term) { return term.layout().constraints.rows; });
}

void bind_factories(py::module_& module) {
  for (const auto& [name, make] :
       {std::pair{"icar", &terms::icar}, std::pair{"bym2", &terms::bym2}}) {
    module.def(
        name, [make = make](const SparseMatrix& graph, py::object function, const RunOptions& run) {
          const Ordering ordering = as_ordering(std::move(function));
          return without_gil([&] { return make(graph, ordering, run); });
        });
  }
  module.def("leroux", [](const SparseMatrix& graph, py::object ordering) {
    return terms::leroux(graph, as_ordering(std::move(ordering)));
  });
  module.def("known_precision", [](const SparseMatrix& precision, py::object ordering) {
    return terms::known_precision(precision, as_ordering(std::move(ordering)));
  });
  module.def("slopes", &terms::slopes);
  module.def("random_walk", [](int order, const Doubles& times, double period) {
    return (order == 1 ? terms::rw1 : terms::rw2)(as_span(times), period);
  });
  module.def("ar1", [](const Doubles& times) { return terms::ar1(as_span(times)); });
  module.def("matern", [](const Mesh& mesh, const Doubles& sites, py::object ordering,
                          std::optional<double> extent, bool anisotropic,
                          const Array<bool>& barrier, double fraction, std::string doubt) {
    return terms::matern(
        mesh, as_points(sites), as_ordering(std::move(ordering)), extent,
        {anisotropic, std::vector<bool>(barrier.data(), barrier.data() + barrier.size()), fraction,
         std::move(doubt)});
  });
  module.def("known_covariance", [](int size, const Doubles& covariance, const RunOptions& run) {
    return without_gil([&] { return terms::known_covariance(size, as_span(covariance), run); });
  });
  module.def("kron", &terms::kron);
  module.def("replicate", &terms::replicate);
  module.def("sums_to_zero", &terms::sums_to_zero);
  module.def("with_average", &terms::with_average);
  module.def("gmrf", &make_gmrf, py::arg("parameters"), py::arg("log_prior"), py::arg("precision"),
             py::arg("matrices"), py::arg("weights"), py::arg("mean"),
             py::arg("precision_gradient"), py::arg("pattern"), py::arg("constraints"),
             py::arg("difference_step"), py::arg("check_initial"), py::arg("ordering"));
}

void bind_designs(py::module_& module) {
  module.def("level_design", [](const Array<int>& codes, int levels) {
    return terms::level_design(as_span(codes), levels);
  });
  module.def("interpolation_design",
             [](const Doubles& values, const Doubles& knots, double period) {
               return terms::interpolation_design(as_span(values), as_span(knots), period);
             });
  module.def("row_kronecker", &terms::row_kronecker);
  module.def("scale_rows", [](const SparseMatrix& design, const Doubles& by) {
    return terms::scale_rows(design, as_span(by));
  });
}

}  // namespace

void bind_terms(py::module_& module) {
  bind_mesh(module);
  bind_term(module);
  bind_factories(module);
  bind_designs(module);
}

}  // namespace filbert::bindings
