#pragma once

#include <vector>

#include "backend/training.h"
#include "data/cuts.h"
#include "model/model.h"
#include "train/units.h"

namespace hornbeam {

// A device's tree in the user's units and in breadth-first order, whatever order it grew in.
std::vector<Node> finish_tree(const GrownTree& tree, const Cuts& cuts, const TreeSettings& settings,
                              const Units& units);

}  // namespace hornbeam
