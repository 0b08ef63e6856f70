#include "numpy_arrays.h"

#include "table.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

// The first fields of PyArray_Descr and of PyArrayObject, as they are throughout NumPy 2.
struct TypeFields {
  PyObject head;
  PyTypeObject* scalar_type;
  char kind;
  char code;
  char byte_order;
  char unused;
  int number;
  uint64_t flags;
  Py_ssize_t size;
};
struct ArrayFields {
  PyObject head;
  std::byte* data;
  int axes;
  const Py_ssize_t* shape;
  const Py_ssize_t* strides;
  PyObject* base;
  const TypeFields* type;
};

constexpr unsigned kAbiVersion = 0x02000000;
constexpr int kPlaceOfAbiVersion = 0;
constexpr int kPlaceOfNewFromDescr = 94;
constexpr int kFirstAddedType = 24;  // A type of another library may reuse a built-in one's code.

// These are never released.
struct NumPy {
  void* const* functions = nullptr;
  nb::handle ndarray, float32, float64;
} numpy;

const ArrayFields& fields_of(nb::handle array) {
  return *reinterpret_cast<const ArrayFields*>(array.ptr());
}

}  // namespace

void import_numpy() {
  const nb::module_ core = nb::module_::import_("numpy._core._multiarray_umath");
  const auto kept = [](nb::object value) { return value.release(); };
  numpy = {static_cast<void**>(nb::cast<nb::capsule>(core.attr("_ARRAY_API")).data()),
           kept(core.attr("ndarray")), kept(core.attr("dtype")("float32")),
           kept(core.attr("dtype")("float64"))};
  if (reinterpret_cast<unsigned (*)()>(numpy_function(kPlaceOfAbiVersion))() != kAbiVersion) {
    throw nb::import_error("hornbeam needs a NumPy that has the binary interface of NumPy 2");
  }
}

void* numpy_function(int place) { return numpy.functions[place]; }

std::optional<DenseMatrix> numpy_matrix(nb::handle array) {
  if (!array.type().is(numpy.ndarray)) return std::nullopt;
  const ArrayFields& fields = fields_of(array);
  const TypeFields& type = *fields.type;
  if (fields.axes != 2 || type.byte_order == kSwappedOrder || type.number < 0 ||
      type.number >= kFirstAddedType) {
    return std::nullopt;
  }
  const std::optional<ElementType> element = element_type(type.code, type.size);
  if (!element) return std::nullopt;
  return DenseMatrix{fields.data,       fields.shape[0],   fields.shape[1],
                     fields.strides[0], fields.strides[1], *element};
}

NewArray new_array(std::span<const Py_ssize_t> shape, bool in_float32) {
  using NewFromDescr =
      PyObject* (*)(PyObject * kind, PyObject * stolen_type, int axes, const Py_ssize_t* shape,
                    const Py_ssize_t* strides, void* data, int flags, PyObject* parent);
  const auto make = reinterpret_cast<NewFromDescr>(numpy_function(kPlaceOfNewFromDescr));
  const nb::handle type = (in_float32 ? numpy.float32 : numpy.float64).inc_ref();
  nb::object array = nb::steal(make(numpy.ndarray.ptr(), type.ptr(), static_cast<int>(shape.size()),
                                    shape.data(), nullptr, nullptr, 0, nullptr));
  if (!array.is_valid()) throw nb::python_error();
  void* data = fields_of(array).data;
  return {std::move(array), data};
}

}  // namespace hornbeam::bindings
