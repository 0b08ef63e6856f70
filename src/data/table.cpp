#include "data/table.h"

#include <algorithm>
#include <cstring>

namespace hornbeam {
namespace {

template <class Stored, class T, class RowOf>
void copy_as(const Column& column, size_t count, RowOf row_of, T* values) {
  const std::byte* data = column.data;
  const auto copy_with = [&](auto stride) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      Stored stored;
      std::memcpy(&stored, data + row_of(i) * stride, sizeof stored);
      values[i] = static_cast<T>(stored);
    }
  };
  // A constant stride lets the compiler use vectors.
  if (column.stride == sizeof(Stored))
    return copy_with(std::integral_constant<int64_t, sizeof(Stored)>());
  copy_with(column.stride);
}

template <class T, class RowOf>
void copy(const Column& column, size_t count, RowOf row_of, T* values) {
  with_stored_type(column.type,
                   [&](auto stored) { copy_as<decltype(stored)>(column, count, row_of, values); });
}

// Few rows are stored, so each is converted on its own.
template <class T>
T stored_value(const Column& column, const int32_t* stored_row) {
  T value{};
  const auto index = [&](size_t) { return stored_row - column.stored_rows.data(); };
  copy(column, 1, index, &value);
  return value;
}

template <class T>
void read_sparse(const Column& column, int64_t first_row, std::span<T> values) {
  std::ranges::fill(values, static_cast<T>(column.absent()));
  const int32_t* end = column.stored_rows.data() + column.stored_rows.size();
  for (const int32_t* row = std::lower_bound(column.stored_rows.data(), end, first_row);
       row != end && *row < first_row + std::ssize(values); ++row) {
    values[*row - first_row] = stored_value<T>(column, row);
  }
}

template <class T, class RowOf>
void read_dense(const Column& column, size_t count, RowOf row_of, T* values) {
  if (column.selection == nullptr) return copy(column, count, row_of, values);
  const auto selected = [&](size_t i) { return int64_t{column.selection[row_of(i)]}; };
  copy(column, count, selected, values);
}

template <class T>
void look_up_all(const Column& column, std::span<T> values) {
  if (column.dictionary.empty()) return;
  const double* entries = column.dictionary.data();
  const int64_t last = std::ssize(column.dictionary) - 1;
  const Lookup lookup = column.lookup;
  for (T& value : values) value = static_cast<T>(look_up(value, entries, last, lookup));
}

}  // namespace

Column Column::through(std::span<const double> entries, Lookup how) const {
  Column encoded = *this;
  encoded.dictionary = entries;
  encoded.lookup = how;
  return encoded;
}

Table Table::dense_rows(int64_t first, int64_t count) const {
  Table some{count, columns, card};
  for (Column& column : some.columns) {
    if (column.selection != nullptr) {
      column.selection += first;
    } else {
      column.data += first * column.stride;
    }
  }
  return some;
}

bool Column::fits_float() const {
  using enum ElementType;
  return dictionary.empty() && type != kInt32 && type != kInt64 && type != kUint32 &&
         type != kUint64 && type != kFloat64;
}

template <class T>
void Column::read(int64_t first_row, std::span<T> values) const {
  if (sparse) {
    read_sparse(*this, first_row, values);
  } else {
    const auto row_of = [=](size_t i) { return first_row + static_cast<int64_t>(i); };
    read_dense(*this, values.size(), row_of, values.data());
  }
  look_up_all(*this, values);
}

template <class T>
void Column::read_rows(std::span<const uint32_t> rows, T* values) const {
  if (sparse) {
    const int32_t* end = stored_rows.data() + stored_rows.size();
    for (size_t i = 0; i < rows.size(); ++i) {
      const int32_t* row = std::lower_bound(stored_rows.data(), end, int64_t{rows[i]});
      values[i] = row != end && int64_t{*row} == rows[i] ? stored_value<T>(*this, row)
                                                         : static_cast<T>(absent());
    }
  } else {
    const auto row_of = [=](size_t i) { return int64_t{rows[i]}; };
    read_dense(*this, rows.size(), row_of, values);
  }
  look_up_all(*this, std::span(values, rows.size()));
}

template void Column::read(int64_t, std::span<float>) const;
template void Column::read(int64_t, std::span<double>) const;
template void Column::read_rows(std::span<const uint32_t>, float*) const;
template void Column::read_rows(std::span<const uint32_t>, double*) const;

}  // namespace hornbeam
