#pragma once

#include <vector>

#include "base/row_vector.h"
#include "math/fixed_point.h"
#include "train/targets.h"

namespace hornbeam {

// One output's derivatives before the first tree, in quanta whose sums cannot overflow.
struct FirstPulls {
  RowVector<Sums> rows;
  Sums total;
  double noise = 0;  // The variance of a sum of gradients, for each unit of its hessian.
};

// For up to 64 outputs. At those scores, or if there are none, at the intercepts.
std::vector<FirstPulls> first_pulls(const LabelledTable& set, const Weights& weights,
                                    const Baseline& baseline, std::span<const double> scores,
                                    Workers& workers);

}  // namespace hornbeam
