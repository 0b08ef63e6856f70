#pragma once

#include <cstdint>

namespace hornbeam {

inline constexpr int32_t kUnlimited = INT32_MAX;

// A feature's candidates are tried in two passes, with missing values on the right and on the left.
// The order decides ties, and where missing values go from a node that had none.
enum class ScanOrder : uint8_t {
  kRising,      // Right and then left, both from the lowest bin. They follow the heavier child.
  kRightFirst,  // The left pass starts from the highest bin. They go right.
  kLeftFirst,   // The same passes, with the left one first. They go left.
};

enum class SetSearch : uint8_t {
  kBestCut,  // See categories.h, and for the others, category_lists.h.
  kByStep,
  kBySmoothedMean,
};

// The parameters that shape a tree, in the normalised units of the derivatives.
struct TreeSettings {
  int32_t max_depth = 6;
  int32_t max_leaves = kUnlimited;
  int32_t min_samples_leaf = 1;
  double min_child_weight = 0;
  double min_split_gain = 0;
  double reg_lambda = 0;
  double reg_alpha = 0;
  double max_step = 0;      // Zero for no limit.
  double light_weight = 1;  // The weight of a light row, which must still be resolved.
  double leaf_factor = 1;   // From a Newton step to a leaf value: the learning rate and the units.
  double max_leaf_value = 0;  // Zero for no limit. Unlike max_step, it plays no part in gains.
  double category_penalty = 0;
  bool monotone = false;  // Whether any feature has a monotone constraint.

  // The rest differ only for the drop-ins, whose parameters explain them.
  bool depth_wise = false;
  bool halves_monotone_ranges = false;
  bool measures_gain_unclamped = false;
  bool needs_split_to_step = false;
  ScanOrder scan_order = ScanOrder::kRising;
  SetSearch set_search = SetSearch::kBestCut;
  int32_t min_estimated_rows = 0;
  int32_t max_listed_categories = 0;
  int32_t min_group_rows = 0;
  int32_t min_category_rows = 0;
  double list_smoothing = 0;
  double list_lambda = 0;

  // A limit that no tree of this depth can pass leaves the order free, and levels are the cheaper.
  bool is_best_first() const {
    return max_leaves != kUnlimited && !depth_wise &&
           (max_depth > 30 || max_leaves < 1 << max_depth);
  }
  bool operator==(const TreeSettings&) const = default;
};

}  // namespace hornbeam
