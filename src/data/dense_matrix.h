#pragma once

#include "data/table.h"

namespace hornbeam {

// Evenly spaced columns of one type in the host's memory. Unlike a Table, it costs nothing for each
// column.
struct DenseMatrix {
  const std::byte* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;  // Both are in bytes, and may be zero or negative.
  int64_t column_stride = 0;
  ElementType type = ElementType::kFloat64;

  Column column(int64_t index) const { return {data + index * column_stride, row_stride, type}; }

  void add_columns_to(Table& table) const {
    table.columns.insert(table.columns.end(), columns, column(0));
    for (int64_t index = 0; Column & added : std::span(table.columns).last(columns)) {
      added.data += index++ * column_stride;
    }
  }

  Table table() const {
    Table table{rows, {}};
    add_columns_to(table);
    return table;
  }
};

}  // namespace hornbeam
