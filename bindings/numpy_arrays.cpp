#define HORNBEAM_IMPORTS_NUMPY
#include "numpy_arrays.h"

#include "table.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

std::optional<DenseMatrix> numpy_matrix(nb::handle array) {
  if (!PyArray_CheckExact(array.ptr())) return std::nullopt;
  const PyArrayObject* own = as_array(array);
  // A type of another library may reuse a built-in one's code.
  if (PyArray_NDIM(own) != 2 || PyArray_ISBYTESWAPPED(own) || !PyArray_ISNUMBER(own)) {
    return std::nullopt;
  }
  const std::optional<ElementType> element =
      element_type(PyArray_DESCR(own)->type, PyArray_ITEMSIZE(own));
  if (!element) return std::nullopt;
  return DenseMatrix{static_cast<const std::byte*>(PyArray_DATA(own)),
                     PyArray_DIM(own, 0),
                     PyArray_DIM(own, 1),
                     PyArray_STRIDE(own, 0),
                     PyArray_STRIDE(own, 1),
                     *element};
}

NewArray new_array(std::span<const Py_ssize_t> shape, bool in_float32) {
  nb::object array = nb::steal(PyArray_SimpleNew(static_cast<int>(shape.size()), shape.data(),
                                                 in_float32 ? NPY_FLOAT32 : NPY_FLOAT64));
  if (!array.is_valid()) throw nb::python_error();
  void* data = PyArray_DATA(as_array(array));
  return {std::move(array), data};
}

}  // namespace hornbeam::bindings
