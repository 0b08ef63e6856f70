#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hornbeam {

enum class ElementType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat16,
  kFloat32,
  kFloat64,
};

// The caller's memory, in its own type and stride. It need not be aligned. NaN means missing.
struct Column {
  const std::byte* data = nullptr;
  int64_t stride = 0;  // In bytes; may be zero or negative.
  ElementType type = ElementType::kFloat64;

  // Whether float32 holds every value of the type exactly.
  bool fits_float() const;

  // T is float or double.
  template <class T>
  void read(int64_t first_row, std::span<T> values) const;
  template <class T>
  void read_rows(std::span<const uint32_t> rows, T* values) const;
};

struct Table {
  int64_t rows = 0;
  std::vector<Column> columns;

  int32_t features() const { return static_cast<int32_t>(columns.size()); }
};

}  // namespace hornbeam
