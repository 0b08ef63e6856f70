#include "train/units.h"

#include <algorithm>

#include "math/elementary.h"

namespace hornbeam {
namespace {

constexpr int64_t kAutoDepth = 6;
constexpr double kAutoChildWeight = 1e-3;
// Far from a rare class's rate the hessian is almost zero, and a Newton step would overshoot, back
// and forth for ever. Steps of this size converge at any learning rate up to one.
constexpr double kSafeLogOdds = 2;
// A larger penalty already leaves every leaf at zero.
constexpr double kLargestPenalty = 0x1p80;

}  // namespace

TreeSettings make_tree_settings(const Params& params, const Units& units) {
  const bool best_first = params.max_leaves.word == kNumber;
  const bool auto_depth = params.max_depth.word == kAuto && !best_first;
  const double lambda = params.reg_lambda.value_or(units.light_weight);
  const double child_weight =
      params.min_child_weight.value_or(kAutoChildWeight * units.light_weight);

  TreeSettings settings;
  settings.max_depth =
      static_cast<int32_t>(params.max_depth.value_or(auto_depth ? kAutoDepth : kUnlimited));
  settings.max_leaves = static_cast<int32_t>(params.max_leaves.value_or(kUnlimited));
  settings.min_samples_leaf = static_cast<int32_t>(params.min_samples_leaf);
  settings.min_child_weight = child_weight / units.hessian;
  settings.min_split_gain = params.min_split_gain / units.hessian / units.step / units.step;
  settings.reg_lambda = std::min(lambda / units.hessian, kLargestPenalty);
  settings.reg_alpha = std::min(params.reg_alpha / units.hessian / units.step, kLargestPenalty);
  if (params.max_delta_step.value_or(0) > 0) {
    settings.max_step = std::clamp(params.max_delta_step.number / units.step, 1e-300, 1e300);
  }
  if (params.max_delta_step.word == kAuto && units.log_odds) settings.max_leaf_value = kSafeLogOdds;
  settings.light_weight = units.light_weight / units.hessian;
  settings.leaf_factor = params.learning_rate * units.step;
  return settings;
}

double unit_above(double largest) {
  return largest == 0 ? 1 : power_of_two(std::clamp(exponent_above(largest), -1000, 1023));
}

}  // namespace hornbeam
