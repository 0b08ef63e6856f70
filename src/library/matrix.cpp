#include "library/matrix.h"

namespace hornbeam::v0 {

void check_shape(const Matrix& matrix) {
  if (matrix.rows < 0 || matrix.rows > kMaxRows) {
    refuse("a matrix must have 0 to ", kMaxRows, " rows; got ", matrix.rows);
  }
  if (matrix.columns < 1 || matrix.columns > kMaxFeatures) {
    refuse("a matrix must have 1 to ", kMaxFeatures, " columns; got ", matrix.columns);
  }
  const bool is_null = std::visit([](auto* data) { return data == nullptr; }, matrix.data);
  if (is_null && matrix.rows != 0) refuse("a matrix has rows, but its data is null");
}

DenseMatrix view_of(const Matrix& matrix) {
  const auto view = [&]<class T>(const T* data) {
    const int64_t size = matrix.rows == 0 ? 0 : sizeof(T);  // Then the data may be null.
    return DenseMatrix{reinterpret_cast<const std::byte*>(data),
                       matrix.rows,
                       matrix.columns,
                       matrix.row_stride * size,
                       matrix.column_stride * size,
                       std::is_same_v<T, float> ? ElementType::kFloat32 : ElementType::kFloat64};
  };
  return std::visit(view, matrix.data);
}

Matrix rows_of(Matrix matrix, int64_t first, int64_t count) {
  std::visit([&](auto*& data) { data += first * matrix.row_stride; }, matrix.data);
  matrix.rows = count;
  return matrix;
}

}  // namespace hornbeam::v0
