#pragma once

#include <span>
#include <vector>

#include "train/trainer.h"

namespace hornbeam {

// The raw scores, by output and then by row, of a small, quick model of the columns that are not
// `left_out`, which ascend. A ranker's is a regression on relevance. Empty if no column is left.
RowVector<double> warm_up_scores(Goal goal, LabelledTable set, std::span<const int32_t> left_out,
                                 const Params& params, TrainerTools tools, Workers& workers);

}  // namespace hornbeam
