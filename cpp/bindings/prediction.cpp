#include <pybind11/native_enum.h>

#include <optional>
#include <tuple>
#include <vector>

#include "bindings.h"
#include "conversions.h"
#include "filbert/checks.h"
#include "filbert/predict.h"
#include "records.h"

namespace filbert::bindings {
namespace {

using TermRows = std::tuple<int, const SparseMatrix*, std::optional<NewLevels>>;

// What to predict. It keeps alive the Python objects that its rows and options refer to.
struct Request {
  Request(int part, const py::list& predictors, const py::list& terms,
          const Array<double>& exposure, const Array<double>& trials, PredictOptions::Kind kind,
          std::string of, std::vector<double> scores, const Array<int>& groups,
          const Array<double>& weights, bool average, std::optional<double> above,
          std::optional<int> draws, const RunOptions& run, double time, double level)
      : owners(py::make_tuple(py::tuple(predictors), py::tuple(terms), exposure, trials, groups,
                              weights)),
        options{kind, as_span(groups), as_span(weights),  average, above, draws,
                run,  std::move(of),   std::move(scores), time,    level} {
    std::vector<FurtherRows> all;
    for (auto& [fixed, offset] :
         predictors.cast<std::vector<std::pair<const SparseMatrix*, Array<double>>>>())
      all.push_back({fixed, as_span(offsets.emplace_back(std::move(offset)))});
    rows = {all.at(0).fixed,
            {},
            all[0].offset,
            as_span(exposure),
            as_span(trials),
            {all.begin() + 1, all.end()},
            part};
    for (const auto& [term, design, levels] : terms.cast<std::vector<TermRows>>()) {
      rows.terms.push_back({term, design, levels.value_or(NewLevels{})});
    }
  }

  py::tuple owners;
  std::vector<Array<double>> offsets;
  PredictionRows rows;
  PredictOptions options;
};

void bind_checks(py::module_& module) {
  bind_record(module, "Loo", Field("elpd", &Loo::elpd), Field("se", &Loo::se),
              Field("effective_parameters", &Loo::effective_parameters), Field("rows", &Loo::rows),
              Field("pointwise", &Loo::pointwise), Field("pareto_k", &Loo::pareto_k),
              Field("approximated", &Loo::approximated), Field("unreliable", &Loo::unreliable));
  module.def("loo", &loo, py::call_guard<py::gil_scoped_release>());
  module.def("loo_by_group", [](const Model& model, const Draws& draws, const Array<int>& groups,
                                const RunOptions& run) {
    return without_gil([&] { return loo_by_group(model, draws, as_span(groups), run); });
  });
  module.def("standard_error_of_sum",
             [](const Array<double>& pointwise, const Array<double>& weights) {
               return standard_error_of_sum(as_span(pointwise), as_span(weights));
             });
  const auto as_array_of = [](auto* function) {
    return [function](const Model& model, const Draws& draws, const RunOptions& run) {
      return as_array(without_gil([&] { return function(model, draws, run); }));
    };
  };
  module.def("log_likelihood_draws", as_array_of(&log_likelihood_draws));
  module.def("quantile_residuals", as_array_of(&quantile_residuals));
}

}  // namespace

void bind_prediction(py::module_& module) {
  using Kind = PredictOptions::Kind;
  py::native_enum<Kind>(module, "PredictionKind", "enum.Enum")
      .value("link", Kind::kLink)
      .value("mean", Kind::kMean)
      .value("rate", Kind::kRate)
      .value("response", Kind::kResponse)
      .value("parameter", Kind::kParameter)
      .value("probability", Kind::kProbability)
      .value("survival", Kind::kSurvival)
      .finalize();
  bind_record(module, "RuledMeans", Field("outputs", &RuledMeans::outputs),
              Field("rows", &RuledMeans::rows), Field("terms", &RuledMeans::terms),
              Field("coefficients", &RuledMeans::coefficients));
  py::class_<Request>(module, "PredictionRequest")
      .def(py::init<int, const py::list&, const py::list&, const Array<double>&,
                    const Array<double>&, Kind, std::string, std::vector<double>, const Array<int>&,
                    const Array<double>&, bool, std::optional<double>, std::optional<int>,
                    const RunOptions&, double, double>(),
           py::arg("part"), py::arg("predictors"), py::arg("terms"), py::arg("exposure"),
           py::arg("trials"), py::arg("kind"), py::arg("of"), py::arg("scores"), py::arg("groups"),
           py::arg("weights"), py::arg("average"), py::arg("above"), py::arg("draws"),
           py::arg("run"), py::arg("time") = 0.0, py::arg("level") = kDefaultLevel)
      .def("set_strata",
           [](Request& request, const Array<int>& strata, const Array<double>& responses) {
             request.owners = py::make_tuple(request.owners, strata, responses);
             request.rows.strata = as_span(strata);
             request.rows.responses = as_span(responses);
           });
  module.def("predict", [](const Design& design, const Fit& fit, const Draws& draws,
                           const Request& request) {
    Prediction result =
        without_gil([&] { return predict(design, fit, draws, request.rows, request.options); });
    return py::make_tuple(Crossing<std::vector<Summary>>::show(result.summary),
                          as_array(std::move(result.above)), std::move(result.ruled));
  });
  module.def("predict_draws", [](const Design& design, const Draws& draws, const Request& request) {
    return as_array(
        without_gil([&] { return predict_draws(design, draws, request.rows, request.options); }));
  });
  bind_checks(module);
}

}  // namespace filbert::bindings
