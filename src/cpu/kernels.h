// The loops that are compiled once for each instruction set. Their arguments are plain data, so
// that no standard-library code is built with instructions that another caller may lack.
#pragma once

#include <cstdint>

#include "base/processor.h"
#include "cpu/sliced_trees.h"
#include "cpu/swept_trees.h"
#include "math/categories.h"
#include "math/category_lists.h"
#include "math/gradient_sample.h"
#include "math/loss_sum.h"
#include "math/ranking.h"
#include "math/routing.h"
#include "math/shap.h"

namespace hornbeam::cpu {

// Kernels work on whole groups of rows or histogram cells, so arrays are padded to them.
inline constexpr int kRowGroup = 64;
inline constexpr int kCellGroup = 16;

// Rows [begin, end) of one set; begin is a multiple of kRowGroup.
struct ScoredRows {
  Loss loss;
  const double* targets = nullptr;  // Not padded.
  int64_t target_stride = 0;
  const float* weights = nullptr;  // Null if all are one.
  const double* scores = nullptr;
  int64_t stride = 0;  // Between outputs, in scores and derivatives.
  int64_t begin = 0;
  int64_t end = 0;
};

// The same for RowNumbers.
struct NumberedRows {
  const uint32_t* listed = nullptr;  // Not padded. Null if the rows count from zero.
  int64_t begin = 0;
  int64_t end = 0;
};

struct DerivativeJob {
  ScoredRows rows;
  RowSample sample;
  const uint32_t* row_numbers = nullptr;  // As in NumberedRows.
  bool outside = false;  // The pairs already hold derivatives, which only need weighting.
  GradientPair* pairs = nullptr;
};

// One query's rows by rank, as the fields of Ranked. The arrays are padded to kCellGroup.
struct RankedQuery {
  int32_t size = 0;
  float* shares = nullptr;
  float* gains = nullptr;
  float* scores = nullptr;
  float* discounts = nullptr;
  float* odds = nullptr;  // This and the pairs are filled in.
  GradientPair* pairs = nullptr;
};

// Rows by gradient_bucket, then those that are not active. Copies keep a run of rows in one bucket
// from waiting on each other.
struct BucketCounts {
  static constexpr uint32_t kCopies = 4;
  uint32_t slots[(kGradientBuckets + 1) * kCopies] = {};
};

// One digit of a code (see bundles.h), and its place in the tally where a panel's rows are added.
struct TallyDigit {
  int32_t radix = 0;
  int32_t place = 1;
  int32_t tally_cell = 0;
  int32_t features = 0;  // How many of its features the tree uses. They come next in their list.
  bool shared = false;
};

struct HistogramFeature {
  int32_t feature = 0;
  int32_t value_bins = 0;
  int32_t histogram_cell = 0;
  // In a shared digit.
  int32_t used_codes = 0;
  int32_t usual_code = 0;
  int32_t first_value = 0;
};

// What all of a tree's searches share.
struct TreeSearch {
  SplitRules rules;
  ColumnSample columns;
  Constraints constraints;
};

struct NodeSearch {
  bool wanted = false;
  Sums total;
  NodeLimits limits;
  int64_t rows = 0;
};

struct Finding {
  Split split;
  SmallSet left_codes;          // If the feature is categorical.
  uint64_t useful_columns = 0;  // The column_bit of each that exceeds the retiring_score.

  HB_INLINE void consider(const Finding& other) {
    const uint64_t useful = useful_columns | other.useful_columns;
    if (is_better(other.split, split)) *this = other;
    useful_columns = useful;
  }
};

// A histogram holds, for each value bin, the sum over that bin and those before it. Missing values
// are what remains of the node's total. A cell is one word if narrow and two if wide.
struct SearchJob : TreeSearch {
  const HistogramFeature* features = nullptr;
  int32_t feature_count = 0;
  const int64_t* built = nullptr;
  int64_t* parent = nullptr;  // If not null, it becomes the sibling's histogram.
  const NodeSearch* own = nullptr;
  const NodeSearch* sibling = nullptr;
  Finding* own_best = nullptr;  // Only ever improved.
  Finding* sibling_best = nullptr;
};

inline constexpr int kPromisingGroup = 64;

struct CodeTest {
  BinTest bins;
  const SmallSet* set = nullptr;  // If not null, the codes that go left.
};

inline constexpr int kShapGroup = 32;
inline constexpr int kFewShapRows = 8;

// Rows to explain, padded to kShapGroup, or to kFewShapRows if they are no more.
struct ShapTile {
  int rows = 0;
  int64_t stride = 0;              // Between the columns of these two.
  const double* values = nullptr;  // By used input.
  double* sums = nullptr;          // By credit.
  double* cells = nullptr;         // kShapGroup for each, aligned to a cache line.
};

// Which leaf a row is in.
using LeafTag = uint32_t;

struct TaggedBitmap {
  const uint64_t* rows;
  LeafTag tag;
};

// Values are binned this many at a time.
inline constexpr int kTileRows = 256;

struct Kernels {
  // `tree` holds 2^levels - 1 thresholds in breadth-first order from index 1, padded to 32 entries.
  // Returns whether any value was missing.
  bool (*find_bins)(const float* values, int count, const float* tree, int levels,
                    uint8_t missing_code, uint8_t* codes);
  // The same for up to kTileRows values, each rounded down to float32. Sets a bit of `unsure` for
  // each that may thereby have crossed a threshold.
  bool (*find_rounded_bins)(const double* values, int count, const float* tree, int levels,
                            uint8_t missing_code, uint8_t* codes, uint64_t* unsure);

  // The three passes of math/fixed_point.h. `count` is a multiple of kRowGroup.
  void (*derive)(const DerivativeJob& job);
  void (*find_largest)(const GradientPair* pairs, int64_t count, GradientStats& stats);
  void (*add_sizes)(const GradientPair* pairs, int64_t count, GradientStats& stats);
  Sums (*make_narrow)(const GradientPair* pairs, int64_t count, const TreeScale& scale,
                      int64_t* cells, GradientStats& stats);
  Sums (*make_wide)(const GradientPair* pairs, int64_t count, const TreeScale& scale,
                    int count_bits, int64_t* cells);
  void (*mark_active)(const GradientPair* pairs, int64_t words, uint64_t* bitmap);

  int64_t (*add_spread)(const ScoredRows& rows, int output);  // The sum of spread_quanta.
  void (*order_keys)(const int64_t* keys, int32_t count, int32_t* order);
  // Returns the sum of the rows' strength_quanta.
  int64_t (*pull_query)(const Loss& loss, const RankedQuery& query);
  void (*count_buckets)(const GradientPair* pairs, int64_t count, BucketCounts& counts);
  void (*thin_rows)(GradientPair* pairs, NumberedRows rows, uint64_t key, float cutoff,
                    float share);

  // Turns a tally into a histogram and leaves the tally zero. `spare` is 256 more zero cells.
  void (*cumulate)(const TallyDigit* digits, int32_t count, const HistogramFeature* features,
                   bool wide, int64_t* tally, int64_t* spare, int64_t* histogram);
  void (*add_words)(const int64_t* words, int64_t count, int64_t* sums);
  void (*search)(const SearchJob& job);
  // A bit for each of kPromisingGroup cells that, as one side of a split, scores at least `least`.
  uint64_t (*mark_promising)(const int64_t* parts, const NodeTerms& node, const SplitRules& rules,
                             float least);

  // A set of rows is a bitmap, with a word for each row group, or an ascending list. A bitmap is
  // the cheaper to split while it has at least one row in this many.
  int64_t bitmap_sparseness;
  // Leaves the rows that go left in `bitmap`, and returns how many go right.
  int64_t (*split_bitmap)(uint64_t* bitmap, int64_t words, const uint8_t* codes, int code_bytes,
                          const CodeTest& test, uint64_t* right);
  // Puts the rows that go left first, and returns how many they are. `spare` holds `count` rows.
  int64_t (*split_list)(uint32_t* rows, int64_t count, const uint8_t* column, int code_bytes,
                        const CodeTest& test, uint32_t* spare);
  // May write up to kRowGroup entries past the list's end.
  void (*list_rows)(const uint64_t* bitmap, int64_t words, int64_t count, uint32_t first_row,
                    uint32_t* rows);

  // No row may be in two bitmaps. Those in none get zero or, with `keeps`, stay as they are; the
  // others must then be zero before.
  void (*tag_rows)(const TaggedBitmap* bitmaps, int64_t count, int64_t words, bool keeps,
                   LeafTag* tags);
  // Adds each row's wide derivatives to one of its tag's 2^copy_bits sums. Copies keep a run of
  // rows in one leaf from waiting on each other.
  void (*sum_by_tag)(const GradientPair* pairs, const LeafTag* tags, int64_t count,
                     const TreeScale& scale, int copy_bits, Sums* sums);
  void (*add_by_tag)(const double* values, const LeafTag* tags, int64_t count, double* scores);

  void (*add_shap)(const ShapForest& forest, const ShapWalk& walk, const ShapTile& tile);
  void (*add_shap_pairs)(const ShapForest& forest, const ShapWalk& walk, const ShapPairs& pairs,
                         const ShapTile& tile);

  // Writes weighted losses by row and returns the largest.
  double (*row_losses)(const ScoredRows& rows, const Metric& metric, double* losses);
  int64_t (*add_losses)(const double* losses, int64_t count, double factor);

  // From kSliceRows codes, where 255 is missing: a condition for exceeding each code below
  // `thresholds`, which missing values meet, and then one for being missing.
  void (*slice_codes)(const uint8_t* codes, int thresholds, uint64_t* conditions);
  void (*add_sliced)(const SlicedJob& job);
  Sweeper sweeper;
  // In place, on scores that have `stride` entries for each output.
  void (*respond)(Link link, int outputs, int64_t rows, int64_t stride, double* scores);
};

// The widest that the processor runs, unless HORNBEAM_INSTRUCTION_SET names a narrower one.
InstructionSet chosen_instruction_set();
const char* name_of(InstructionSet set);

const Kernels& kernels_for(InstructionSet set);

}  // namespace hornbeam::cpu
