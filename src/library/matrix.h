#pragma once

#include "library/engine.h"

namespace hornbeam::v0 {

// Refuses a shape or a pointer that no table has.
void check_shape(const Matrix& matrix);

// A view of a matrix that has passed that check.
DenseMatrix view_of(const Matrix& matrix);

Matrix rows_of(Matrix matrix, int64_t first, int64_t count);

}  // namespace hornbeam::v0
