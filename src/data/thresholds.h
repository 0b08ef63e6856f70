#pragma once

#include <vector>

#include "data/cuts.h"
#include "data/value_counts.h"

namespace hornbeam {

// Shares one feature's counted values out between its bins.
std::vector<double> thresholds_for(const ValueCounts& seen, const CutRules& rules);

}  // namespace hornbeam
