#pragma once

#include <vector>

#include "base/workers.h"
#include "train/labelled_table.h"

namespace hornbeam {

// By row.
struct Originals {
  std::vector<uint32_t> numbers;
  std::vector<double> targets;  // Of the first column.
};

// For each row, the first with the same features, if the set seems to hold copies of rows, as after
// oversampling or a join. Otherwise nothing: rows that agree by chance often differ in target.
Originals find_originals(const LabelledTable& set, Workers& workers);

}  // namespace hornbeam
