// What the drop-ins' parameters change in a Baseline. At their defaults, nothing.
#pragma once

#include "train/targets.h"

namespace hornbeam {

// Fills in the drop-ins' fields of the loss, and their part of its levels.
void complete_loss(Baseline& baseline, const LabelledTable& set, const Weights& weights,
                   const Params& params);

// Returns whether any parameter had a say in them.
bool move_intercepts(Baseline& baseline, const LabelledTable& set, const Weights& weights,
                     const Params& params, Workers& workers);

// Otherwise they are zero where the training set has margins.
bool names_intercepts(const Params& params);

}  // namespace hornbeam
