#pragma once

#include <cstring>
#include <type_traits>
#include <vector>

#include "conversions.h"
#include "filbert/summary.h"

// Plain structs in Python. A record is made from a dict of its fields, and shows them as read-only
// attributes, whose arrays are views of its own memory.

namespace filbert::bindings {

// How a field of type T crosses. Specialise it for types that pybind11 would copy, or cannot cast.
template <typename T>
struct Crossing {
  static py::object show(const T& value, py::handle owner) {
    return py::cast(value, py::return_value_policy::reference_internal, owner);
  }
  static T take(py::handle value) {
    if constexpr (std::is_aggregate_v<T>) {
      if (py::isinstance<py::dict>(value)) return py::type::of<T>()(value).template cast<T>();
    }
    return value.cast<T>();
  }
};

// With a null owner the array is a copy.
template <typename T>
Array<T> view(const T* data, std::vector<py::ssize_t> shape, py::handle owner) {
  Array<T> array(std::move(shape), data, owner);
  array.attr("setflags")(false);
  return array;
}

template <>
struct Crossing<std::vector<double>> {
  static py::object show(const std::vector<double>& values, py::handle owner) {
    return view(values.data(), {std::ssize(values)}, owner);
  }
  static std::vector<double> take(py::handle values) {
    return as_vector(values.cast<Array<double>>());
  }
};

// A matrix, with a column for each member of Summary.
template <>
struct Crossing<std::vector<Summary>> {
  static constexpr py::ssize_t kColumns = 10;
  static_assert(sizeof(Summary) == kColumns * sizeof(double));

  static py::object show(const std::vector<Summary>& rows, py::handle owner = {}) {
    return view(rows.empty() ? nullptr : &rows.front().mean, {std::ssize(rows), kColumns}, owner);
  }
  static std::vector<Summary> take(py::handle rows) {
    const auto matrix = rows.cast<Array<double>>();
    std::vector<Summary> result(matrix.size() / kColumns);
    for (py::ssize_t row = 0; row < std::ssize(result); ++row) {
      std::memcpy(static_cast<void*>(&result[row]), matrix.data() + row * kColumns,
                  sizeof(Summary));
    }
    return result;
  }
};

template <typename Record, typename T>
struct Field {
  const char* name;
  T Record::* member;

  Field(const char* name, T Record::* member) : name(name), member(member) {}
};

// A field that the dict leaves out keeps its default.
template <typename Record, typename... Types>
py::class_<Record> bind_record(py::module_& module, const char* name,
                               Field<Record, Types>... fields) {
  py::class_<Record> type(module, name);
  type.attr("fields") = py::make_tuple(fields.name...);
  type.def(py::init([fields...](const py::dict& values) {
    Record record;
    ((values.contains(fields.name)
          ? void(record.*fields.member = Crossing<Types>::take(values[fields.name]))
          : void()),
     ...);
    return record;
  }));
  const auto expose = [&]<typename T>(Field<Record, T> field) {
    type.def_property_readonly(field.name, [member = field.member](const py::object& self) {
      return Crossing<T>::show(self.cast<const Record&>().*member, self);
    });
  };
  (expose(fields), ...);
  return type;
}

}  // namespace filbert::bindings
