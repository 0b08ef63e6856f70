#pragma once

#include <span>

#include "train/prepared.h"

namespace hornbeam {

// The objective's weighted derivatives at any scores of the training set, in the user's units.
// All three arrays are by output, then by row.
void derivatives_at(const Prepared& data, std::span<const double> scores,
                    std::span<double> gradients, std::span<double> hessians, Workers& workers);

}  // namespace hornbeam
