// The loops that are compiled once for each instruction set. Their arguments are plain data, so
// that no standard-library code is built with instructions that another caller may lack.
#pragma once

#include <cstdint>

#include "base/processor.h"
#include "math/loss_sum.h"
#include "math/random.h"
#include "math/routing.h"
#include "math/split.h"

namespace hornbeam::cpu {

// Kernels work on whole groups of this many rows or histogram cells, so arrays are padded to it.
inline constexpr int kGroup = 16;

// Rows [begin, end) of one set; begin is a multiple of kGroup.
struct ScoredRows {
  Loss loss;
  const double* targets = nullptr;  // Not padded.
  const float* weights = nullptr;   // Null if all are one.
  const double* scores = nullptr;
  int64_t stride = 0;  // Between outputs, in scores and derivatives.
  int64_t begin = 0;
  int64_t end = 0;
};

struct DerivativeJob {
  ScoredRows rows;
  RowSample sample;
  uint32_t first_global_row = 0;
  bool outside = false;  // The pairs already hold derivatives, which only need weighting.
  GradientPair* pairs = nullptr;
};

// One feature's place in a panel's tally, where rows are added up, and in its histogram.
// Features that share a code are digits of it, and are listed from the most significant.
struct HistogramFeature {
  int32_t feature = -1;  // Negative for a digit that this tree does not use.
  int32_t value_bins = 0;
  int32_t radix = 0;
  int32_t place = 1;
  int32_t tally_cell = 0;
  int32_t histogram_cell = 0;
};

struct NodeSearch {
  bool wanted = false;
  Sums total;
  Split best;
};

// A histogram holds, for each value bin, the sum over that bin and those before it. Missing values
// are what remains of the node's total. A cell is one word if narrow and two if wide.
struct SearchJob {
  const HistogramFeature* features = nullptr;
  int32_t feature_count = 0;
  SplitRules rules;
  const int64_t* built = nullptr;
  int64_t* parent = nullptr;  // If not null, it becomes the sibling's histogram.
  NodeSearch built_node;
  NodeSearch sibling;
};

// Prediction works on tiles of rows, with one byte a row for each probe.
inline constexpr int kTileRows = 256;

// Rows at leaf `from` whose code exceeds `last_left` move to leaf `to`. Leaves are numbered from
// left to right, and a row stands at the first leaf below the node that it has reached.
struct TileStep {
  uint32_t probe = 0;
  uint8_t last_left = 0;
  uint8_t from = 0;
  uint8_t to = 0;
};

struct Kernels {
  // `tree` holds 2^levels - 1 thresholds in breadth-first order from index 1, and has 256 entries.
  // Returns whether any value was missing.
  bool (*find_bins)(const float* values, int count, const float* tree, int levels,
                    uint8_t missing_code, uint8_t* codes);

  // The three passes of math/fixed_point.h. `count` is a multiple of kGroup.
  void (*derive)(const DerivativeJob& job);
  void (*find_largest)(const GradientPair* pairs, int64_t count, GradientStats& stats);
  void (*add_sizes)(const GradientPair* pairs, int64_t count, GradientStats& stats);
  Sums (*make_narrow)(const GradientPair* pairs, int64_t count, const TreeScale& scale,
                      int64_t* cells, GradientStats& stats);
  Sums (*make_wide)(const GradientPair* pairs, int64_t count, const TreeScale& scale,
                    int count_bits, int64_t* cells);
  void (*mark_inactive)(const GradientPair* pairs, int64_t count, uint8_t* inactive);

  // Turns a tally into a histogram and leaves the tally zero. `spare` is 256 more zero cells.
  void (*cumulate)(const HistogramFeature* features, int32_t count, bool wide, int64_t* tally,
                   int64_t* spare, int64_t* histogram);
  void (*add_words)(const int64_t* words, int64_t count, int64_t* sums);
  void (*search)(SearchJob& job);

  void (*number_rows)(uint32_t first, int64_t count, uint32_t* rows);
  // Stable, for ascending rows. Returns how many go left. `spare` holds `count` rows.
  int64_t (*partition)(uint32_t* rows, int64_t count, const uint8_t* column, int code_bytes,
                       BinTest test, uint32_t* spare);
  Sums (*sum_leaf)(const uint32_t* rows, int64_t count, const GradientPair* pairs,
                   const TreeScale& scale);

  // Writes weighted losses by row and returns the largest.
  double (*row_losses)(const ScoredRows& rows, double* losses);
  int64_t (*add_losses)(const double* losses, int64_t count, double factor);

  // Adds a tree of up to 256 leaves to a tile's scores.
  void (*add_tree)(const TileStep* steps, int step_count, const double* leaves,
                   const uint8_t* codes, int rows, double* scores);
  // In place, on a tile's scores by output.
  void (*respond)(const Loss& loss, int rows, double* scores);
};

// The widest that the processor runs, unless HORNBEAM_INSTRUCTION_SET names a narrower one.
InstructionSet chosen_instruction_set();
const char* name_of(InstructionSet set);

const Kernels& kernels_for(InstructionSet set);

}  // namespace hornbeam::cpu
