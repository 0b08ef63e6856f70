#include "data/table.h"

#include <bit>
#include <cstring>

namespace hornbeam {
namespace {

struct Half {
  uint16_t bits;

  explicit operator float() const {
    const uint32_t sign = static_cast<uint32_t>(bits & 0x8000) << 16;
    const uint32_t rest = static_cast<uint32_t>(bits & 0x7fff) << 13;
    if ((bits & 0x7c00) == 0x7c00) return std::bit_cast<float>(sign | rest | 0x7f800000);
    // The product corrects the exponent's bias and normalises denormals.
    return std::bit_cast<float>(sign | rest) * 0x1p112F;
  }
  explicit operator double() const { return static_cast<float>(*this); }
};

template <class Stored, class T, class RowOf>
void copy_as(const Column& column, size_t count, RowOf row_of, T* values) {
  const std::byte* data = column.data;
  const int64_t stride = column.stride;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, data + row_of(i) * stride, sizeof stored);
    values[i] = static_cast<T>(stored);
  }
}

template <class T, class RowOf>
void copy(const Column& column, size_t count, RowOf row_of, T* values) {
  switch (column.type) {
    case ElementType::kInt8:
      return copy_as<int8_t>(column, count, row_of, values);
    case ElementType::kInt16:
      return copy_as<int16_t>(column, count, row_of, values);
    case ElementType::kInt32:
      return copy_as<int32_t>(column, count, row_of, values);
    case ElementType::kInt64:
      return copy_as<int64_t>(column, count, row_of, values);
    case ElementType::kBool:
    case ElementType::kUint8:
      return copy_as<uint8_t>(column, count, row_of, values);
    case ElementType::kUint16:
      return copy_as<uint16_t>(column, count, row_of, values);
    case ElementType::kUint32:
      return copy_as<uint32_t>(column, count, row_of, values);
    case ElementType::kUint64:
      return copy_as<uint64_t>(column, count, row_of, values);
    case ElementType::kFloat16:
      return copy_as<Half>(column, count, row_of, values);
    case ElementType::kFloat32:
      return copy_as<float>(column, count, row_of, values);
    case ElementType::kFloat64:
      return copy_as<double>(column, count, row_of, values);
  }
}

}  // namespace

bool Column::fits_float() const {
  using enum ElementType;
  return type != kInt32 && type != kInt64 && type != kUint32 && type != kUint64 && type != kFloat64;
}

template <class T>
void Column::read(int64_t first_row, std::span<T> values) const {
  const auto row_of = [=](size_t i) { return first_row + static_cast<int64_t>(i); };
  copy(*this, values.size(), row_of, values.data());
}

template <class T>
void Column::read_rows(std::span<const uint32_t> rows, T* values) const {
  const auto row_of = [=](size_t i) { return int64_t{rows[i]}; };
  copy(*this, rows.size(), row_of, values);
}

template void Column::read(int64_t, std::span<float>) const;
template void Column::read(int64_t, std::span<double>) const;
template void Column::read_rows(std::span<const uint32_t>, float*) const;
template void Column::read_rows(std::span<const uint32_t>, double*) const;

}  // namespace hornbeam
