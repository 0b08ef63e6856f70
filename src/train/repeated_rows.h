#pragma once

#include "base/row_vector.h"
#include "base/workers.h"
#include "train/labelled_table.h"

namespace hornbeam {

// By row.
struct Originals {
  RowVector<uint32_t> numbers;
  RowVector<double> targets;  // Of the first column.
};

// For each row, the first with the same features, if the set seems to hold copies of rows, as after
// oversampling or a join. Otherwise nothing: rows that agree by chance often differ in target.
Originals find_originals(const LabelledTable& set, Workers& workers);

}  // namespace hornbeam
