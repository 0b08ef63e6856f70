// What training keeps in device memory.
//
// A batch is the rounds between two waits. A wave is the trees that grow together, one for each
// blockIdx.y. A step expands some nodes of each tree: it parts their rows, and builds and searches
// their children's histograms.
#pragma once

#include <cstdint>

#include "backend/training.h"
#include "cuda/tuning.h"
#include "math/routing.h"

namespace hornbeam::cuda {

// A Dataset and its scores.
struct Set {
  const uint8_t* codes = nullptr;  // By column, as in BinnedMatrix.
  int64_t padded_rows = 0;
  int32_t rows = 0;
  int32_t code_bytes = 1;
  const double* targets = nullptr;
  const float* weights = nullptr;  // Null if all are one.
  double* scores = nullptr;        // By output, then by row.
  double* row_losses = nullptr;    // Evaluation sets only.

  HB_INLINE float weight(int32_t row) const { return weights != nullptr ? weights[row] : 1.0F; }

  HB_INLINE double& score(int32_t output, int32_t row) const {
    return scores[int64_t{output} * rows + row];
  }

  HB_INLINE int32_t code(int32_t feature, int32_t row) const {
    const int64_t index = feature * padded_rows + row;
    return code_bytes == 1 ? codes[index] : reinterpret_cast<const uint16_t*>(codes)[index];
  }
};

struct Problem {
  Loss loss;
  Set training;
  const Set* evaluation = nullptr;
  int32_t evaluation_sets = 0;
  int32_t most_rows = 0;  // In any set.
  uint32_t first_global_row = 0;
  const int32_t* missing_codes = nullptr;  // By feature.
  GradientPair* derivatives = nullptr;     // By output, then by row; weighted.
};

// A thread reads the codes of one row in one group with 16-byte loads. Two groups form a panel,
// which is stored row by row, so that gathering a row uses all of a 32-byte sector.
inline constexpr int kGroupFeatures = 16;
inline constexpr int kPanelGroups = 2;

// A histogram is lines of 16 cells, and a group has a line for each code.
struct FeatureGroup {
  int32_t features[kGroupFeatures];  // Negative where the last group has none.
  int32_t value_bins[kGroupFeatures];
  int32_t codes;  // The most that any of the features uses.
  int64_t first_line;
};

using NarrowCell = long long;  // As from pack_narrow.

struct alignas(16) WideCell {
  long long gradient;
  long long hessian;
};

struct RoundInput {
  RowSample row_sample;
  bool outside_gradients = false;  // They wait in Problem::derivatives.
};

// What the host asks of a tree.
struct TreePlan {
  TreeSettings settings;
  int32_t output = 0;
  int32_t max_splits = 0;
  bool best_first = false;
  int32_t groups = 0;
  int64_t first_group = 0;
  int64_t lines = 0;
};

// What the host gets back. It starts as zeros.
struct TreeRecord {
  GradientStats stats;
  TreeScale scale;
  int32_t wide = 0;
  int64_t first_node = 0;  // In the log.
  int64_t nodes = 0;
};

// Starts each batch as zeros.
struct Control {
  unsigned long long logged_nodes = 0;
  int32_t finished_waves = 0;
  uint32_t step_votes = 0;
  int32_t stopped = 0;  // Follows stop_requested between kernels, so that all threads agree on it.
};

struct Batch {
  Control* control = nullptr;
  const volatile int32_t* stop_requested = nullptr;  // In host memory, and set while kernels run.
  const RoundInput* rounds = nullptr;
  const TreePlan* plans = nullptr;  // By round, then by output.
  const FeatureGroup* groups = nullptr;
  TreeRecord* records = nullptr;  // As the plans.
  LossSum* losses = nullptr;      // By round, then by evaluation set.
  GrownNode* log = nullptr;       // Finished trees, end to end.
};

inline constexpr int32_t kNoJob = -1;
inline constexpr int32_t kNoSlot = -1;

// A tree while it grows.
struct Tree {
  TreePlan plan;
  TreeScale scale;
  SplitRules rules;
  int32_t job = kNoJob;    // Indexes the batch's plans and records.
  int32_t expansions = 0;  // In this step. None when the tree is finished.
  int32_t chunks = 0;      // Of rows, over all expansions.
  int32_t branches = 0;
  int32_t settled = 0;           // Branches before this one are not open, and will not move.
  uint32_t finished_blocks = 0;  // Zero between kernels.
};

// A node whose best split was accepted. A tree's branches stand in the order of sequential
// splitting, so the children of branch b are born as nodes 2 b + 1 and 2 b + 2.
struct Branch {
  int32_t birth;
  float gain;
  float least_gain;  // On the path from the root. It never rises along a best-first order.
  int32_t feature;
  int32_t bin;
  int32_t depth;
  int32_t first_row;  // In the row list for its depth.
  int32_t rows;
  int32_t slot;  // Where its histogram is, or kNoSlot.
  int16_t missing_left;
  int16_t open_sides;  // A bit for each child that is yet to be searched.
};

// A branch whose children are searched in this step. The root is the left child of a made-up one.
struct Expansion {
  // The rows placed so far: the left child's in the low half, from the front of the range, and the
  // right child's in the high half, from the back.
  unsigned long long placed;
  int32_t branch;
  float least_gain;
  int32_t child_depth;
  int32_t first_row;
  int32_t rows;
  int32_t first_chunk;
  int32_t feature;
  BinTest test;
  int32_t new_slot;
  int32_t other_slot;  // The parent's if `subtracts`. Otherwise a second new one, or kNoSlot.
  int16_t subtracts;
  int16_t open_sides;
};

// The best split of one child within one group.
struct Candidate {
  Split split;
  Sums total;
};

// A node of a finished tree, for routing rows.
struct alignas(16) Fork {
  int32_t feature;  // Negative for a leaf.
  int32_t left;
  BinTest test;
};

// An array with an equal part for each tree of a wave. With a stride of zero they share one.
template <class T>
struct PerTree {
  T* data = nullptr;
  int64_t stride = 0;

  HB_INLINE T* operator[](uint32_t tree) const { return data + tree * stride; }
};

// Every training kernel's argument.
struct Wave {
  Problem problem;
  Batch batch;
  Tree* trees = nullptr;
  int32_t tree_count = 0;
  int32_t waves_per_round = 0;
  int32_t max_expansions = 0;
  int32_t slots = 0;
  int32_t chunk_rows = 0;  // What a block places at a time.
  int64_t slot_cells = 0;

  PerTree<uint8_t> panels;
  PerTree<int32_t> row_lists;    // Two: nodes at even depths use the first, and others the second.
  PerTree<WideCell> histograms;  // Narrow cells fill the first half of a slot.
  PerTree<Expansion> expansions;
  PerTree<Candidate> candidates;  // By expansion, then by side, then by group.
  PerTree<Branch> branches;
  PerTree<Fork> forks;
  PerTree<double> leaf_values;  // As the forks.
};

}  // namespace hornbeam::cuda
