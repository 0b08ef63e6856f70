// What training keeps in device memory.
//
// A batch is the rounds between two waits. A wave is the trees that grow together: a model for each
// blockIdx.z, and one of its trees for each blockIdx.y. A step expands some nodes of each tree: it
// parts their rows, and builds and searches their children's histograms.
#pragma once

#include <cstdint>

#include "backend/phases.h"
#include "cuda/problem.h"
#include "cuda/tuning.h"
#include "math/routing.h"

namespace hornbeam::cuda {

// A thread reads the codes of one row in one group with 16-byte loads. Two groups form a panel,
// which is stored row by row, so that gathering a row uses all of a 32-byte sector.
inline constexpr int kGroupFeatures = 16;
inline constexpr int kPanelGroups = 2;

// A histogram is lines of 16 cells, and a group has a line for each code.
struct FeatureGroup {
  int32_t features[kGroupFeatures];  // Negative where the last group has none.
  int32_t value_bins[kGroupFeatures];
  int32_t codes;         // The most that any of the features uses.
  uint32_t categorical;  // A bit for each feature.
  int64_t first_line;
};

using NarrowCell = long long;  // As from pack_narrow.

struct alignas(16) WideCell {
  long long gradient;
  long long hessian;
};

struct RoundInput {
  RowSample row_sample;
  GradientSample gradient_sample;
  bool outside_gradients = false;  // They wait in Wave::derivatives.
};

// What the host asks of a tree.
struct TreePlan {
  TreeSettings settings;
  ColumnSample columns;
  int32_t output = 0;
  int32_t rows = 0;  // Of the training set.
  int32_t max_splits = 0;
  bool packs_panels = false;
  bool best_first = false;
  int32_t groups = 0;
  int32_t candidates = 0;  // For each child: one for each group, then one for all sparse features.
  int64_t first_group = 0;
  int64_t lines = 0;
  int64_t first_derivative = 0;  // In Wave::derivatives.
  int64_t first_panel_byte = 0;  // In Wave::panels.
};

// What the host gets back. It starts as zeros.
struct TreeRecord {
  GradientStats stats;
  int64_t spread_sum = 0;  // For Loss::spread_sums.
  TreeScale scale;
  int32_t wide = 0;
  int64_t first_node = 0;  // In the log.
  int64_t nodes = 0;
};

// The card's own account of its time.
struct PhaseClock {
  int64_t last_reading = 0;
  Phase phase = {};  // Since then.
  int64_t nanoseconds[kPhaseNames.size()] = {};
};

// Starts each batch as zeros.
struct Control {
  unsigned long long logged_nodes = 0;
  int32_t finished_waves = 0;
  uint32_t step_votes = 0;
  int32_t stopped = 0;  // Follows stop_requested between kernels, so that all threads agree on it.
  PhaseClock clock;
};

struct Batch {
  Control* control = nullptr;
  const volatile int32_t* stop_requested = nullptr;  // In host memory, and set while kernels run.
  const Problem* problems = nullptr;                 // By model.
  const RoundInput* rounds = nullptr;                // By round, then by model.
  const TreePlan* plans = nullptr;                   // As the rounds, then by output.
  const FeatureGroup* groups = nullptr;
  TreeRecord* records = nullptr;  // As the plans.
  LossSum* losses = nullptr;      // As the rounds, then by evaluation set, then by metric.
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
  uint32_t first_label = 0;      // Of this step's children. Those of earlier steps are lower.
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

// What only constraints, categories and sparse features need to know of a branch. It stands beside
// the Branch, so that other trees do not carry it.
struct BranchDetail {
  NodeLimits limits;
  Sums left;
  Sums total;
  SmallSet left_codes;
};

// The same for a child of this step.
struct ChildDetail {
  NodeLimits limits;
  Sums total;                             // The root has it only if there are sparse features.
  unsigned long long best_sparse = 0;     // Ranks the sparse feature with the best split, if any.
  unsigned long long useful_columns = 0;  // The column_bit of each that exceeds the retiring_score.
};

// Stands for a BinTest's last_left where a set of codes decides.
inline constexpr int32_t kByCategory = -1;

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

// A child of an expansion whose rows have been placed. Side 0 is the left.
struct Child {
  int32_t first_row;
  int32_t rows;
  int32_t slot;
  bool open;        // It is to be searched.
  bool subtracted;  // Its histogram is its parent's less its smaller sibling's.
  bool built;       // Its histogram comes from its rows.
};

HB_INLINE Child child_of(const Expansion& expansion, int side) {
  const auto left = static_cast<int32_t>(expansion.placed & 0xffffffff);
  const auto right = static_cast<int32_t>(expansion.placed >> 32);
  const bool subtracts = expansion.subtracts != 0;
  Child child;
  child.first_row = expansion.first_row + (side == 0 ? 0 : expansion.rows - right);
  child.rows = side == 0 ? left : right;
  child.open = (expansion.open_sides >> side & 1) != 0;
  child.subtracted = subtracts && side == (left > right ? 0 : 1);
  child.built = subtracts ? !child.subtracted : child.open;
  child.slot =
      (subtracts ? child.subtracted : side == 1) ? expansion.other_slot : expansion.new_slot;
  return child;
}

// The best split of one child within one group, or among the sparse features.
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

// The counts are zero between rounds.
struct GradientCounts {
  uint32_t rows[kGradientBuckets];
  float cutoff;
};

inline constexpr int kDigitBits = 4;
inline constexpr int kDigits = 1 << kDigitBits;

// A leaf's search for its quantile, which finds a digit of the key in each pass.
struct Selection {
  int64_t weights[kDigits];  // By next digit, of the rows that match so far. Zero between passes.
  int64_t below;             // The weight of the rows that fell below a digit found so far.
  int64_t total;
  uint32_t key;
  // For a Neighbourhood: the greatest key below, and the bits of the first row with the key,
  // inverted so that both are maxima.
  uint32_t previous;
  uint32_t inverted_row;
};

// An array of equal parts.
template <class T>
struct Parts {
  T* data = nullptr;
  int64_t stride = 0;

  HB_INLINE T* operator[](uint32_t part) const { return data + part * stride; }
};

// Every training kernel's argument. It is the same for all models, so that kernels can read it from
// the constant bank, and a graph serves whichever models a batch brings.
struct Wave {
  Batch batch;
  Tree* trees = nullptr;
  int32_t outputs = 0;
  int32_t tree_count = 0;  // For each model.
  int32_t waves_per_round = 0;
  int32_t max_expansions = 0;
  int32_t slots = 0;
  int32_t chunk_rows = 0;    // What a block places at a time.
  int32_t round_losses = 0;  // The room for one round of one model.
  int64_t padded_rows = 0;   // The room in a row list or a panel.
  int64_t slot_cells = 0;

  Parts<uint8_t> panels;            // Trees with the same rows and features share a part.
  Parts<GradientPair> derivatives;  // By model, then by output, then by row; weighted.
  Parts<uint32_t> finished_blocks;  // By model, then by evaluation set. Zero between kernels.

  // The rest have a part for each tree.
  Parts<int32_t> row_lists;    // Two: nodes at even depths use the first, and others the second.
  Parts<WideCell> histograms;  // Narrow cells fill the first half of a slot.
  Parts<Expansion> expansions;
  Parts<Candidate> candidates;  // By expansion, then by side, then as in TreePlan.
  Parts<Branch> branches;
  Parts<Fork> forks;
  Parts<double> leaf_values;  // As the forks.

  // Each of these is null unless something needs it.
  Parts<BranchDetail> branch_details;
  Parts<ChildDetail> child_details;  // By expansion, then by side.
  Parts<SmallSet> candidate_codes;   // The left_codes of categorical candidates.
  Parts<uint32_t> labels;            // By row: its last open child's number, plus first_label.
  Parts<GradientCounts> gradient_counts;
  Parts<Selection> selections;  // As the forks.
  Parts<ValueSpan> spans;       // As the forks.
};

}  // namespace hornbeam::cuda
