// NumPy's arrays through its stable ABI, so that building needs none of its headers. The buffer
// protocol and numpy.empty take longer than one row's trees.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <span>

#include "api/hornbeam.h"

namespace hornbeam::bindings {

// Must come before the rest.
void import_numpy();

// An entry in NumPy's table of functions.
void* numpy_function(int place);

// Nothing unless it is an ndarray, of no subclass, with two axes of numbers that the engine reads.
std::optional<DenseMatrix> numpy_matrix(nanobind::handle array);

struct NewArray {
  nanobind::object array;
  void* data;  // Uninitialised, in C order.
};

// Of float64, or float32.
NewArray new_array(std::span<const Py_ssize_t> shape, bool in_float32);

}  // namespace hornbeam::bindings
