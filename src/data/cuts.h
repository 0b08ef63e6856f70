// Chooses where each feature's values are cut into bins.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/workers.h"
#include "data/row_numbers.h"
#include "data/table.h"

namespace hornbeam {

// Each feature's thresholds, ascending. A value's bin is the number of thresholds below it.
using Cuts = std::vector<std::vector<double>>;

enum class ThresholdPlace { kMidway, kNextValue, kAroundZero };

// The parameters of the same names explain the last two.
struct CutRules {
  int32_t max_value_bins = 0;
  ThresholdPlace threshold_place = ThresholdPlace::kMidway;
  int64_t min_bin_rows = 1;
};

// The cuts depend on the values alone, not on their type or layout, nor on which member of a
// cluster has them. Rows of zero weight are left out; `weights` is empty if there are none.
Cuts choose_cuts(const Table& table, std::span<const float> weights, CutRules rules,
                 Workers& workers, RowNumbers numbers = {});

}  // namespace hornbeam
