// What a member of a cluster keeps in device memory beside its Wave, which has one model and one
// tree. The host decides all that growth.cu does in a whole round, and writes it here.
#pragma once

#include "cuda/state.h"

namespace hornbeam::cuda {

// The small things that a Wave points to, together, so that one copy brings a pass its orders.
struct Desk {
  Control control;
  RoundInput round;
  TreePlan plan;
  Tree tree;
  TreeRecord record;
  ChildDetail roots[2];  // As in Wave::child_details.
  int64_t loss_quanta = 0;
};

// Where one of a HistogramLayout's features is. Sparse ones follow a slot's lines, with a cell for
// each code.
struct FeatureCells {
  int64_t first_in_slot;
  int64_t first_in_layout;
  int64_t first_stored;  // These two in Set::stored_rows. They never fall along a layout.
  int64_t end_stored;
  int32_t layout_cells;
  int32_t value_bins;
  int32_t zero_code;  // Negative for a dense feature.
};

// Histograms to be built. Each is the only child of a made-up expansion, like a root, and has the
// slot of that number.
struct HistogramOrder {
  const FeatureCells* features = nullptr;
  int32_t feature_count = 0;
  Sums* totals = nullptr;  // Of each histogram. Null unless a feature is sparse.
  int64_t stored = 0;      // The entries up to the end of the last sparse feature.
  int64_t layout_cells = 0;
  int64_t* words = nullptr;  // By histogram, then as in the layout.
};

// One pass of TreePasses::weigh_residuals.
struct DigitOrder {
  const int32_t* leaf_numbers = nullptr;  // By node.
  const uint32_t* keys = nullptr;         // By leaf, with zeros from the digit down.
  int64_t* weights = nullptr;
  int32_t leaves = 0;
  int32_t shift = 0;
};

}  // namespace hornbeam::cuda
