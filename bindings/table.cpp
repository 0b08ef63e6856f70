#include "table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "topics.h"

namespace hornbeam::bindings {
namespace {

constexpr char kSwappedOrder = std::endian::native == std::endian::little ? '>' : '<';

// NumPy puts '=' before the code if the array is unaligned.
std::optional<ElementType> type_of(const Py_buffer& buffer) {
  std::string_view format = buffer.format;
  if (format.starts_with(kSwappedOrder)) return std::nullopt;
  if (format.find_first_of("=<>") == 0) format.remove_prefix(1);
  return format.size() == 1 ? element_type(format[0], buffer.itemsize) : std::nullopt;
}

ElementType readable_type(const Py_buffer& buffer) {
  if (const std::optional<ElementType> type = type_of(buffer)) return *type;
  refuse("cannot read elements of format \"", buffer.format, '"');
}

template <class T>
std::span<const T> as_indices(const Py_buffer& buffer, ElementType type) {
  if (buffer.ndim != 1 || type_of(buffer) != type || PyBuffer_IsContiguous(&buffer, 'C') == 0 ||
      reinterpret_cast<uintptr_t>(buffer.buf) % alignof(T) != 0) {
    refuse("a sparse matrix's indices must be contiguous arrays of ", 8 * sizeof(T),
           "-bit integers");
  }
  return {static_cast<const T*>(buffer.buf), static_cast<size_t>(buffer.shape[0])};
}

}  // namespace

std::optional<ElementType> element_type(char code, int64_t size) {
  using enum ElementType;
  static constexpr std::array kSigned = {kInt8, kInt16, kInt32, kInt64};
  static constexpr std::array kUnsigned = {kUint8, kUint16, kUint32, kUint64};
  if (code == 'f') return kFloat32;
  if (code == 'd') return kFloat64;
  if (code == 'e') return kFloat16;
  if (code == '?') return kBool;
  const auto is_among = [&](std::string_view codes) {
    return codes.find(code) != std::string_view::npos;
  };
  const int size_class = std::countr_zero(static_cast<size_t>(size));
  if (is_among("bhilq")) return kSigned.at(size_class);
  if (is_among("BHILQ")) return kUnsigned.at(size_class);
  return std::nullopt;
}

BorrowedTable::BorrowedTable(int64_t rows, const nb::list& arrays) {
  table_.rows = rows;
  for (const nb::handle array : arrays) {
    if (nb::isinstance<nb::tuple>(array)) {
      add_sparse(nb::borrow<nb::tuple>(array));
    } else if (arrays.size() == 1) {
      matrix_ = borrow_dense(array);
    } else {
      borrow_dense(array).add_columns_to(table_);
    }
  }
}

const Table& BorrowedTable::table() const {
  return matrix_ ? matrix_table_.get([&] { return matrix_->table(); }) : table_;
}

const Py_buffer& BorrowedTable::borrow(nb::handle array) {
  return buffers_.emplace_front(array, PyBUF_RECORDS_RO).get();
}

DenseMatrix BorrowedTable::borrow_dense(nb::handle array) {
  const Py_buffer& buffer = borrow(array);
  if (buffer.ndim < 1 || buffer.ndim > 2 || buffer.shape[0] != table_.rows) {
    refuse("each part of the table must be a column or a matrix of ", table_.rows, " rows");
  }
  const bool is_matrix = buffer.ndim == 2;
  return {static_cast<const std::byte*>(buffer.buf), buffer.shape[0],
          is_matrix ? buffer.shape[1] : 1,           buffer.strides[0],
          is_matrix ? buffer.strides[1] : 0,         readable_type(buffer)};
}

void BorrowedTable::add_sparse(const nb::tuple& arrays) {
  const Py_buffer& values = borrow(arrays[0]);
  const auto rows = as_indices<int32_t>(borrow(arrays[1]), ElementType::kInt32);
  const auto starts = as_indices<int64_t>(borrow(arrays[2]), ElementType::kInt64);
  if (values.ndim != 1 || starts.empty() || starts.front() < 0 || !std::ranges::is_sorted(starts) ||
      starts.back() > std::min<int64_t>(values.shape[0], std::ssize(rows))) {
    refuse("a sparse matrix's arrays do not fit together");
  }
  const auto* data = static_cast<const std::byte*>(values.buf);
  const int64_t stride = values.strides[0];
  const ElementType type = readable_type(values);
  const bool absent_is_missing = arrays.size() > 3 && nb::cast<bool>(arrays[3]);
  for (size_t column = 0; column + 1 < starts.size(); ++column) {
    const auto own = rows.subspan(starts[column], starts[column + 1] - starts[column]);
    if (!own.empty() && (own.front() < 0 || own.back() >= table_.rows ||
                         std::ranges::adjacent_find(own, std::greater_equal()) != own.end())) {
      refuse("the rows of sparse column ", column, " are out of order or out of range");
    }
    table_.columns.push_back(
        {data + starts[column] * stride, stride, type, true, absent_is_missing, own});
  }
}

void bind_table(nb::module_& module) {
  nb::class_<BorrowedTable>(module, "Table")
      .def(nb::init<int64_t, const nb::list&>(), nb::arg("rows"), nb::arg("parts"));
}

}  // namespace hornbeam::bindings
