#pragma once

#include <algorithm>
#include <span>

#include "data/row_numbers.h"
#include "data/table.h"
#include "model/model.h"

namespace hornbeam {

struct Goal {
  Task task = Task::kRegression;
  int32_t classes = 0;  // For classification. With two, each target column is a label of its own.
};

// Rows to learn from or to evaluate on, in the caller's memory. A member of a cluster has some of
// them, perhaps none, and whole queries.
struct LabelledTable {
  Table table;
  std::span<const double> targets;   // By column, then by row. Classes are numbered from zero.
  std::span<const double> weights;   // Empty if all are one.
  std::span<const double> margins;   // By output, then by row. If any, they replace the intercepts.
  std::span<const int64_t> queries;  // For ranking: each row's, in any order.
  int32_t target_columns = 1;
  RowNumbers row_numbers;

  std::span<const double> target_column(int64_t column) const {
    return targets.subspan(column * table.rows, table.rows);
  }
  int64_t weighty_rows() const { return table.rows - std::ranges::count(weights, 0.0); }
  double weight(int64_t row) const { return weights.empty() ? 1 : weights[row]; }
};

}  // namespace hornbeam
