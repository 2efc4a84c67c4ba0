#include <pybind11/native_enum.h>

#include "bindings.h"
#include "conversions.h"
#include "filbert/memory.h"
#include "filbert/prior.h"
#include "filbert/sparse_matrix.h"

namespace filbert::bindings {
namespace {

void bind_sparse_matrix(py::module_& module) {
  py::class_<SparseMatrix>(module, "SparseMatrix")
      .def(py::init([](int rows, int columns, const Array<int>& starts, const Array<int>& indices,
                       const Array<double>& values) {
        return SparseMatrix{rows, columns, as_vector(starts), as_vector(indices),
                            as_vector(values)};
      }))
      .def_readonly("rows", &SparseMatrix::rows)
      .def_readonly("columns", &SparseMatrix::columns)
      .def_property_readonly("starts", [](const SparseMatrix& m) { return as_array(m.starts); })
      .def_property_readonly("indices", [](const SparseMatrix& m) { return as_array(m.indices); })
      .def_property_readonly("values", [](const SparseMatrix& m) { return as_array(m.values); });
}

void bind_prior(py::module_& module) {
  using Kind = Prior::Kind;
  py::class_<Prior> prior(module, "Prior");
  py::native_enum<Kind>(prior, "Kind", "enum.Enum")
      .value("normal", Kind::kNormal)
      .value("half_normal", Kind::kHalfNormal)
      .value("half_student_t", Kind::kHalfStudentT)
      .value("exponential", Kind::kExponential)
      .value("gamma", Kind::kGamma)
      .value("log_normal", Kind::kLogNormal)
      .value("beta", Kind::kBeta)
      .value("lkj", Kind::kLkj)
      .value("pc_range", Kind::kPcRange)
      .value("fixed", Kind::kFixed)
      .value("tied", Kind::kTied)
      .value("of_term", Kind::kOfTerm)
      .value("joint_normal", Kind::kJointNormal)
      .finalize();
  prior
      .def(py::init<Kind, double, double, std::string>(), py::arg("kind"), py::arg("first") = 0.0,
           py::arg("second") = 0.0, py::arg("other") = "")
      .def_readonly("kind", &Prior::kind)
      .def_readonly("first", &Prior::first)
      .def_readonly("second", &Prior::second)
      .def_readonly("other", &Prior::other)
      .def("density", py::vectorize(&Prior::density), py::arg("value"), py::arg("lower"),
           py::arg("upper"));
}

}  // namespace

void bind_values(py::module_& module) {
  bind_sparse_matrix(module);
  bind_prior(module);
  module.def("require_memory", &require_memory);
}

}  // namespace filbert::bindings
