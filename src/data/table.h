#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "math/elements.h"

namespace hornbeam {

// The caller's memory, in its own type and stride. It need not be aligned. NaN means missing.
struct Column {
  const std::byte* data = nullptr;
  int64_t stride = 0;  // In bytes; may be zero or negative.
  ElementType type = ElementType::kFloat64;
  // If sparse, `data` has only the values of these rows, which ascend. The others are absent().
  bool sparse = false;
  bool absent_is_missing = false;
  std::span<const int32_t> stored_rows;
  // If not null, row r of a dense column is element selection[r].
  const uint32_t* selection = nullptr;
  // If not empty, the values are category numbers, and each is read as its entry here. The last
  // entry is for anything else.
  std::span<const double> dictionary;
  Lookup lookup = Lookup::kExact;

  Column through(std::span<const double> entries, Lookup how = Lookup::kExact) const;
  // A sparse column's stored values, as a dense column.
  Column stored_values() const { return {data, stride, type}; }
  double absent() const { return absent_is_missing ? std::numeric_limits<double>::quiet_NaN() : 0; }
  // Whether the rows that are not stored read as absent().
  bool is_mostly_absent() const { return sparse && dictionary.empty(); }
  // Whether float32 holds every possible value exactly.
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
  // If not negative, the columns' data is in that card's memory, and they are dense and have no
  // selection. Only that card's predictor and explainer read such a table.
  int32_t card = -1;

  // No column may be sparse.
  Table dense_rows(int64_t first, int64_t count) const;
  int32_t features() const { return static_cast<int32_t>(columns.size()); }
};

}  // namespace hornbeam
