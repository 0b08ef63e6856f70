#pragma once

#include <cstring>

#include "data/dense_matrix.h"
#include "model/model.h"

namespace hornbeam::cpu {

// The inputs of a model. Those of a matrix are made when they are asked for, so the columns that no
// split tests cost nothing.
class InputView {
 public:
  // From encoded_inputs.
  explicit InputView(const Table& inputs) : rows_(inputs.rows), table_(&inputs) {}
  InputView(const Model& model, const DenseMatrix& matrix)
      : rows_(matrix.rows), matrix_(&matrix), encodings_(model.encodings) {}

  int64_t rows() const { return rows_; }
  // Null for a table.
  const DenseMatrix* matrix() const { return matrix_; }

  Column column(int32_t input) const {
    if (table_ != nullptr) return table_->columns[input];
    if (input < matrix_->columns) return matrix_->column(input);
    const Encoding& encoding = encodings_[input - matrix_->columns];
    return matrix_->column(encoding.feature).through(encoding.values, encoding.lookup);
  }

  // Calls visit(value) for each of these inputs. A table is far quicker to read by column.
  template <class Visit>
  void read_row(int64_t row, std::span<const int32_t> inputs, Visit visit) const {
    if (matrix_ != nullptr) {
      return with_stored_type(matrix_->type, [&](auto stored) {
        read_matrix_row<decltype(stored)>(row, inputs, visit);
      });
    }
    for (const int32_t input : inputs) {
      double value = 0;
      table_->columns[input].read(row, std::span(&value, 1));
      visit(value);
    }
  }

 private:
  template <class Stored, class Visit>
  void read_matrix_row(int64_t row, std::span<const int32_t> inputs, Visit visit) const {
    const std::byte* cells = matrix_->data + row * matrix_->row_stride;
    const int64_t stride = matrix_->column_stride;
    const auto cell = [=](int64_t column) {
      Stored stored;
      std::memcpy(&stored, cells + column * stride, sizeof stored);
      return static_cast<double>(stored);
    };
    if (encodings_.empty()) {
#pragma GCC unroll 4
      for (const int32_t column : inputs) visit(cell(column));
      return;
    }
    const int64_t columns = matrix_->columns;
    const auto encoded = [&](const Encoding& own) { return own.value_of(cell(own.feature)); };
    for (const int32_t input : inputs) {
      visit(input < columns ? cell(input) : encoded(encodings_[input - columns]));
    }
  }

  int64_t rows_;
  const Table* table_ = nullptr;
  const DenseMatrix* matrix_ = nullptr;
  std::span<const Encoding> encodings_;
};

}  // namespace hornbeam::cpu
