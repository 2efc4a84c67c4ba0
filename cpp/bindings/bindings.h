#pragma once

#include <pybind11/pybind11.h>

// Each part of the extension module. A part may use the types of those above it.

namespace filbert::bindings {

void bind_support(pybind11::module_& module);
void bind_tree(pybind11::module_& module);
void bind_values(pybind11::module_& module);
void bind_families(pybind11::module_& module);
void bind_terms(pybind11::module_& module);
void bind_smooths(pybind11::module_& module);
void bind_model(pybind11::module_& module);
void bind_prediction(pybind11::module_& module);
void bind_fit(pybind11::module_& module);
void bind_hypotheses(pybind11::module_& module);
void bind_batch(pybind11::module_& module);

}  // namespace filbert::bindings
