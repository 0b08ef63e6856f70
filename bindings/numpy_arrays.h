// Arrays through NumPy's C interface. The buffer protocol and numpy.empty take longer than one
// row's trees.
#pragma once

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL hornbeam_numpy_functions
#ifndef HORNBEAM_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/ndarrayobject.h>

#include <optional>
#include <span>

#include "api/hornbeam.h"

namespace hornbeam::bindings {

// Must come before any use of that interface.
void import_numpy();

// Nothing unless it is an ndarray, of no subclass, with two axes of numbers that the engine reads.
std::optional<DenseMatrix> numpy_matrix(nanobind::handle array);

struct NewArray {
  nanobind::object array;
  void* data;  // Uninitialised, in C order.
};

// Of float64, or float32.
NewArray new_array(std::span<const Py_ssize_t> shape, bool in_float32);

}  // namespace hornbeam::bindings
