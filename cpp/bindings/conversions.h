#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "filbert/sparse_matrix.h"

namespace filbert::bindings {

namespace py = pybind11;

// An argument that is converted, if it must be, to contiguous values of one type.
template <typename T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <typename T>
std::span<const T> as_span(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <typename T>
std::vector<T> as_vector(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

// A flat array that takes over the vector's memory.
template <typename T>
Array<T> as_array(std::vector<T> values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(),
                          [](void* data) { delete static_cast<std::vector<T>*>(data); });
  const std::vector<T>* held = owned.release();
  return Array<T>(static_cast<py::ssize_t>(held->size()), held->data(), owner);
}

// Shares a Python object with C++ code that may copy or drop it without holding the GIL.
inline std::shared_ptr<py::object> share(py::object object) {
  return {new py::object(std::move(object)), [](const py::object* held) {
            const py::gil_scoped_acquire gil;
            delete held;
          }};
}

// None, or a function from an adjacency matrix to an array of nodes.
inline Ordering as_ordering(py::object function) {
  if (function.is_none()) return {};
  return [function = share(std::move(function))](const SparseMatrix& adjacency) {
    const py::gil_scoped_acquire gil;
    return as_vector(Array<int>((*function)(adjacency)));
  };
}

template <typename Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

}  // namespace filbert::bindings
