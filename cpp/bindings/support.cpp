#include <exception>

#include "bindings.h"
#include "conversions.h"
#include "filbert/cancellation.h"
#include "filbert/errors.h"
#include "filbert/run_options.h"

namespace filbert::bindings {
namespace {

void raise(const char* name, const std::exception& error) {
  py::set_error(py::module_::import("filbert.errors").attr(name), error.what());
}

// Every job polls for Ctrl-C, whether or not it shows its progress.
RunOptions make_run_options(std::uint64_t seed, int threads, py::object report) {
  const auto progress = [report = share(std::move(report))](std::string_view stage,
                                                            std::int64_t done, std::int64_t total) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!report->is_none()) (*report)(stage, done, total);
  };
  return {seed, threads, progress};
}

// The work may hold the GIL throughout, so each poll also gives other threads a turn.
py::object interruptibly(const py::function& work) {
  const auto poll = [](std::string_view, std::int64_t, std::int64_t) {
    const py::gil_scoped_acquire gil;
    without_gil([] {});
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  py::object result;
  run_cancellably(poll, [&] { result = work(); });
  return result;
}

}  // namespace

void bind_support(py::module_& module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const RowError& error) {
      const py::object type = py::module_::import("filbert.errors").attr("RowError");
      py::set_error(type, type(error.what(), error.input, error.problem, as_array(error.rows)));
    } catch (const InputError& error) {
      raise("InputError", error);
    } catch (const FitError& error) {
      raise("FitError", error);
    }
  });

  py::class_<RunOptions>(module, "RunOptions")
      .def(py::init(&make_run_options), py::arg("seed"), py::arg("threads"), py::arg("report"))
      .def_readonly("seed", &RunOptions::seed)
      .def_readonly("threads", &RunOptions::threads);
  py::class_<Finding>(module, "Finding")
      .def(py::init<std::string, bool>(), py::arg("message"), py::arg("serious"))
      .def_readonly("message", &Finding::message)
      .def_readonly("serious", &Finding::serious);
  module.def("interruptibly", &interruptibly);
  module.def("available_threads", &available_threads);
}

}  // namespace filbert::bindings
