#include "train/units.h"

#include <algorithm>
#include <cmath>

#include "math/elementary.h"
#include "train/growth_choices.h"

namespace hornbeam {
namespace {

constexpr int64_t kAutoDepth = 6;
constexpr double kAutoChildWeight = 1e-3;
// A larger penalty already leaves every leaf at zero.
constexpr double kLargestPenalty = 0x1p80;

void add_drop_in_settings(const Params& params, const Units& units, TreeSettings& settings) {
  settings.depth_wise = params.grows_depth_wise;
  settings.halves_monotone_ranges = params.halves_monotone_ranges;
  settings.measures_gain_unclamped = params.measures_gain_unclamped;
  settings.needs_split_to_step = params.needs_split_to_step;
  settings.scan_order = scan_order_of(params);
  settings.min_estimated_rows = static_cast<int32_t>(params.min_estimated_rows);
  const bool lacks_them = settings.scan_order == ScanOrder::kRising ||
                          set_search_of(params) != SetSearch::kBySmoothedMean;
  if (lacks_them && (params.min_estimated_rows > 0 || params.retires_columns)) {
    refuse("min_estimated_rows and retires_columns need another scan_order and set_search");
  }
  if (params.categorical_features.empty()) return;
  settings.set_search = set_search_of(params);
  settings.max_listed_categories = static_cast<int32_t>(params.max_listed_categories);
  settings.min_group_rows = static_cast<int32_t>(params.min_group_rows);
  settings.min_category_rows =
      static_cast<int32_t>(std::ceil(std::min(params.list_smoothing, kLargestCount)));
  settings.list_smoothing = params.list_smoothing / units.hessian;
  settings.list_lambda = std::min(params.list_lambda / units.hessian, kLargestPenalty);
}

}  // namespace

TreeSettings make_tree_settings(const Params& params, const Units& units) {
  const bool best_first = params.max_leaves.word == kNumber;
  const bool auto_depth = params.max_depth.word == kAuto && !best_first;
  const double lambda = params.reg_lambda.value_or(units.light_weight);
  const double child_weight =
      params.min_child_weight.value_or(kAutoChildWeight * units.light_weight);

  TreeSettings settings;
  settings.max_depth =
      static_cast<int32_t>(params.max_depth.value_or(auto_depth ? kAutoDepth : kMaxDepth));
  settings.max_leaves = static_cast<int32_t>(params.max_leaves.value_or(kUnlimited));
  settings.min_samples_leaf = static_cast<int32_t>(params.min_samples_leaf);
  settings.min_child_weight = child_weight / units.hessian;
  settings.min_split_gain = params.min_split_gain / units.hessian / units.step / units.step;
  settings.reg_lambda = std::min(lambda / units.hessian, kLargestPenalty);
  settings.reg_alpha = std::min(params.reg_alpha / units.hessian / units.step, kLargestPenalty);
  const double learning_rate = params.learning_rate.value_or(kPlainLearningRate);
  if (params.max_delta_step.word == kAuto) {
    settings.max_leaf_value = units.safe_leaf;
  } else if (units.quantile_leaves) {
    settings.max_leaf_value = params.max_delta_step.number * learning_rate;
  } else if (params.max_delta_step.number > 0) {
    settings.max_step = std::clamp(params.max_delta_step.number / units.step, 1e-300, 1e300);
  }
  settings.light_weight = units.light_weight / units.hessian;
  settings.leaf_factor = learning_rate * units.step;
  settings.category_penalty = params.category_penalty;
  settings.monotone =
      std::ranges::any_of(params.monotone_constraints, [](double sign) { return sign != 0; });
  add_drop_in_settings(params, units, settings);
  return settings;
}

double unit_above(double largest) {
  return largest == 0 ? 1 : power_of_two(std::clamp(exponent_above(largest), -1000, 1023));
}

}  // namespace hornbeam
