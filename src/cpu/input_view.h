#pragma once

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

 private:
  int64_t rows_;
  const Table* table_ = nullptr;
  const DenseMatrix* matrix_ = nullptr;
  std::span<const Encoding> encodings_;
};

}  // namespace hornbeam::cpu
