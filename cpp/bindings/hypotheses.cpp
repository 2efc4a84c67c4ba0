#include "filbert/hypotheses.h"

#include <tuple>

#include "bindings.h"
#include "records.h"

namespace filbert::bindings {

void bind_hypotheses(py::module_& module) {
  py::class_<Combinations>(module, "Combinations")
      .def(py::init([](SparseMatrix coefficients, std::vector<std::pair<int, SparseMatrix>> terms) {
        Combinations rows{std::move(coefficients)};
        for (auto& [term, design] : terms) rows.terms.push_back({term, std::move(design)});
        return rows;
      }));
  bind_record(module, "Hypothesis", Field("contrasts", &Hypothesis::contrasts),
              Field("smooth", &Hypothesis::smooth));
  bind_record(module, "Test", Field("df", &Test::df), Field("reference_df", &Test::reference_df),
              Field("residual_df", &Test::residual_df), Field("statistic", &Test::statistic),
              Field("p_value", &Test::p_value));
  module.def("coefficient_weights", &coefficient_weights);
  module.def("undetermined_rows", &undetermined_rows);
  // The members of each Estimate in turn.
  module.def("estimate", [](const Model& model, const Fit& fitted, const Combinations& rows,
                            const FitOptions& options) {
    std::vector<double> values;
    for (const Estimate& row : without_gil([&] { return estimate(model, fitted, rows, options); }))
      values.insert(values.end(), {row.mean, row.sd, row.error, row.df});
    return as_array(std::move(values));
  });
  module.def("test", &test, py::call_guard<py::gil_scoped_release>());
  module.def("mixing_of_chains", [](const Array<double>& draws, int chains) {
    const Summary summary = summarise_chains(as_span(draws), chains);
    return std::tuple(summary.ess_bulk, summary.ess_tail, summary.r_hat);
  });
}

}  // namespace filbert::bindings
