#pragma once

#include <span>
#include <vector>

#include "base/workers.h"
#include "data/table.h"
#include "data/value_counts.h"

namespace hornbeam {

struct SampledFeature {
  int32_t feature = 0;
  ValueCounts seen;
};

// Reads every row of features whose sample held few values, and adds the values that it missed:
// a flag set in four of a million rows keeps its bin. Each gets a count of one. Where more than
// `most` are distinct, a hash of the values picks that many.
void add_rare_values(const Table& table, std::span<const float> weights, size_t most,
                     std::span<SampledFeature> features, Workers& workers);

}  // namespace hornbeam
