#include "filbert/batch.h"

#include "bindings.h"
#include "records.h"

namespace filbert::bindings {
namespace {

// Ctrl-C may arrive while a user's callback is running, and is no fault of that response.
bool is_interrupt(const std::exception& error) {
  const auto* raised = dynamic_cast<const py::error_already_set*>(&error);
  const py::gil_scoped_acquire gil;
  return raised != nullptr && !raised->matches(PyExc_Exception);
}

// `values` has a row for each response. The next three have that too, or one row for all, or none.
std::vector<BatchResult> fit_rows(const Design& design, const Array<double>& values,
                                  const Array<double>& trials, const Array<double>& upper,
                                  const Array<double>& entry, BatchOptions options) {
  const auto row = [](const Array<double>& matrix, std::int64_t position) {
    if (matrix.shape(0) == 0) return std::vector<double>();
    const double* first = matrix.data() + (position % matrix.shape(0) * matrix.shape(1));
    return std::vector(first, first + matrix.shape(1));
  };
  options.ends_batch = is_interrupt;
  const py::gil_scoped_release released;
  return fit_many(
      design, values.shape(0),
      [&](std::int64_t position) {
        return Response{row(values, position), row(trials, position), row(upper, position),
                        row(entry, position)};
      },
      options);
}

}  // namespace

void bind_batch(py::module_& module) {
  bind_record(module, "BatchOptions", Field("fit", &BatchOptions::fit),
              Field("contrasts", &BatchOptions::contrasts),
              Field("effects", &BatchOptions::effects), Field("level", &BatchOptions::level),
              Field("hypotheses", &BatchOptions::hypotheses));
  using R = BatchResult;
  bind_record(module, "BatchResult", Field("summary", &R::summary),
              Field("converged", &R::converged), Field("message", &R::message),
              Field("log_evidence", &R::log_evidence), Field("log_likelihood", &R::log_likelihood),
              Field("seconds", &R::seconds), Field("tests", &R::tests));
  module.def("summary_names", &summary_names);
  module.def("fit_many", &fit_rows);
  module.def("q_values",
             [](const Array<double>& p_values) { return as_array(q_values(as_span(p_values))); });
}

}  // namespace filbert::bindings
