#include "table.h"

#include <array>
#include <bit>
#include <string_view>

#include "topics.h"

namespace hornbeam::bindings {
namespace {

// A format is a code of Python's struct module. NumPy puts '=' first if the array is unaligned.
ElementType element_type(const Py_buffer& buffer) {
  using enum ElementType;
  constexpr std::array kSigned = {kInt8, kInt16, kInt32, kInt64};
  constexpr std::array kUnsigned = {kUint8, kUint16, kUint32, kUint64};
  constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

  std::string_view format = buffer.format;
  if (format.starts_with('=') || format.starts_with(kNativeOrder)) format.remove_prefix(1);
  const auto is_among = [&](std::string_view codes) {
    return format.size() == 1 && codes.find(format) != std::string_view::npos;
  };
  const int size_class = std::countr_zero(static_cast<size_t>(buffer.itemsize));
  if (is_among("bhilq")) return kSigned.at(size_class);
  if (is_among("BHILQ")) return kUnsigned.at(size_class);
  if (format == "?") return kBool;
  if (format == "e") return kFloat16;
  if (format == "f") return kFloat32;
  if (format == "d") return kFloat64;
  refuse("cannot read elements of format \"", buffer.format, '"');
}

}  // namespace

BorrowedTable::BorrowedTable(int64_t rows, const nb::list& arrays) {
  table_.rows = rows;
  for (const nb::handle array : arrays) {
    const nb::object& view = views_.emplace_back(nb::steal(PyMemoryView_FromObject(array.ptr())));
    if (!view.is_valid()) throw nb::python_error();
    const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(view.ptr());
    if (buffer.ndim < 1 || buffer.ndim > 2 || buffer.shape[0] != rows) {
      refuse("each part of the table must be a column or a matrix of ", rows, " rows");
    }
    const bool is_matrix = buffer.ndim == 2;
    const int64_t columns = is_matrix ? buffer.shape[1] : 1;
    const int64_t column_stride = is_matrix ? buffer.strides[1] : 0;
    const auto* data = static_cast<const std::byte*>(buffer.buf);
    const ElementType type = element_type(buffer);
    for (int64_t column = 0; column < columns; ++column) {
      table_.columns.push_back({data + column * column_stride, buffer.strides[0], type});
    }
  }
}

void bind_table(nb::module_& module) {
  nb::class_<BorrowedTable>(module, "Table")
      .def(nb::init<int64_t, const nb::list&>(), nb::arg("rows"), nb::arg("arrays"));
}

}  // namespace hornbeam::bindings
