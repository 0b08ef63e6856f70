#pragma once

#include <span>

#include "data/table.h"

namespace hornbeam {

// Rows to learn from or to evaluate on, in the caller's memory.
struct LabelledTable {
  Table table;
  std::span<const double> targets;  // Classes are numbered from zero.
  std::span<const double> weights;  // Empty if all are one.
};

}  // namespace hornbeam
