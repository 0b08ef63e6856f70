// Training keeps scores by output and then by row, and prediction the other way round.
#pragma once

#include <span>
#include <vector>

#include "base/row_vector.h"
#include "math/links.h"

namespace hornbeam {

// `values` is that many lines, one after another.
inline RowVector<double> transposed(std::span<const double> values, int64_t lines) {
  RowVector<double> result(values.size());
  const int64_t length = values.empty() ? 0 : std::ssize(values) / lines;
  for (int64_t line = 0; line < lines; ++line) {
    for (int64_t i = 0; i < length; ++i) result[i * lines + line] = values[line * length + i];
  }
  return result;
}

struct ScoreStrides {
  int64_t row;
  int64_t output;
};

inline void respond_in_place(Link link, int32_t outputs, ScoreStrides strides,
                             std::span<double> scores) {
  for (int64_t row = 0; row < std::ssize(scores) / outputs; ++row) {
    double* first = &scores[row * strides.row];
    respond<double>(
        link, outputs, [&](int64_t output) { return first[output * strides.output]; },
        [&](int64_t output, double value) { first[output * strides.output] = value; });
  }
}

}  // namespace hornbeam
