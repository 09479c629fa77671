// Views between NumPy arrays and the core's types.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <initializer_list>
#include <span>
#include <string>

#include "base/error.h"

namespace ardy::bindings {

namespace py = pybind11;

using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

constexpr py::ssize_t kAnySize = -1;

inline void require_shape(const py::array& array, const char* name,
                          std::initializer_list<py::ssize_t> shape) {
  bool matches = array.ndim() == std::ssize(shape);
  std::string wanted;
  py::ssize_t axis = 0;
  for (const py::ssize_t size : shape) {
    matches = matches && (size == kAnySize || size == array.shape(axis));
    wanted += (axis++ == 0 ? "" : ", ") + (size == kAnySize ? "N" : std::to_string(size));
  }
  if (!matches)
    fail(name, " must have shape (", wanted, "), not ", std::string(py::str(array.attr("shape"))));
}

// Entry `index` of the array's first axis, as items made of floats (Vec3, Quat).
template <class Item>
std::span<const Item> row(const Floats& array, py::ssize_t index) {
  const py::ssize_t floats = array.size() / array.shape(0);
  return {reinterpret_cast<const Item*>(array.data() + index * floats),
          floats * sizeof(float) / sizeof(Item)};
}

template <class Item>
std::span<Item> mutable_row(Floats& array, py::ssize_t index) {
  const py::ssize_t floats = array.size() / array.shape(0);
  return {reinterpret_cast<Item*>(array.mutable_data() + index * floats),
          floats * sizeof(float) / sizeof(Item)};
}

// The whole array as items made of floats.
template <class Item>
std::span<const Item> items(const Floats& array) {
  return {reinterpret_cast<const Item*>(array.data()), array.nbytes() / sizeof(Item)};
}

template <class Item>
std::vector<Item> copy_items(const Floats& array) {
  const auto view = items<Item>(array);
  return {view.begin(), view.end()};
}

}  // namespace ardy::bindings
