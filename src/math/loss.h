// What is minimised: the table of objectives, and what their formulas are given and give back.
//
// Derivatives are float32 and normalised, so that their size is near one whatever the user's
// units: weights are divided by a power of two above the largest, and residuals by another.
#pragma once

#include "math/links.h"

namespace hornbeam {

// What the rest of training needs to know of an objective, beyond its link and its targets.
namespace trait {
enum Flags : uint32_t {
  kOffered = 1,          // By the estimators. The others serve the drop-ins.
  kResiduals = 2,        // Its gradients have the targets' unit, and are scaled by Loss::factor.
  kDelta = 4,            // It reads `huber_delta`, which bounds its gradients.
  kFromQuantile = 8,     // Its intercept is a quantile of the targets, not the link of their mean.
  kQuantileLeaves = 16,  // Its leaves are quantiles of residuals (see leaf_quantile.h).
  kSpread = 32,          // It is smoothed over a width that shrinks with the residuals.
  kQuantiles = kFromQuantile | kQuantileLeaves,
};
}  // namespace trait

// ROW(enumerator, name, formula, link, targets, metric, traits). The order is part of the model
// format, so a new row goes last.
// clang-format off
#define HORNBEAM_OBJECTIVES(ROW)                                                                   \
  ROW(kSquaredError, "squared_error", SquaredError, kIdentity, kReal, "rmse",                      \
      kOffered | kResiduals)                                                                       \
  ROW(kLogistic, "logistic", Logistic, kLogit, kProbability, "log_loss", kOffered)                 \
  ROW(kSoftmax, "softmax", Softmax, kSoftmax, kClass, "log_loss", kOffered)                        \
  ROW(kAbsoluteError, "absolute_error", Pinball, kIdentity, kReal, "mae", kOffered | kQuantiles)   \
  ROW(kHuber, "huber", Huber, kIdentity, kReal, "huber",                                           \
      kOffered | kResiduals | kDelta | kFromQuantile)                                              \
  ROW(kQuantile, "quantile", Pinball, kSorted, kReal, "pinball", kOffered | kQuantiles)            \
  ROW(kPoisson, "poisson", Tweedie, kLog, kAmount, "poisson_deviance", kOffered)                   \
  ROW(kGamma, "gamma", Tweedie, kLog, kPositive, "gamma_deviance", kOffered)                       \
  ROW(kTweedie, "tweedie", Tweedie, kLog, kAmount, "tweedie_deviance", kOffered)                   \
  ROW(kNdcg, "ndcg", Supplied, kIdentity, kRelevance, "ndcg@10", kOffered)                         \
  ROW(kMap, "map", Supplied, kIdentity, kRelevance, "map", kOffered)                               \
  ROW(kPairwise, "pairwise", Supplied, kIdentity, kRelevance, "ndcg@10", kOffered)                 \
  ROW(kOutside, "outside", SquaredError, kIdentity, kReal, "rmse", 0)                              \
  ROW(kSquaredLog, "squared_log", SquaredLog, kIdentity, kAboveMinusOne, "rmse", 0)                \
  ROW(kClippedError, "clipped_error", ClippedError, kIdentity, kReal, "mae", kResiduals | kDelta)  \
  ROW(kPseudoHuber, "pseudo_huber", PseudoHuber, kIdentity, kReal, "mae", kResiduals | kDelta)     \
  ROW(kFair, "fair", Fair, kIdentity, kReal, "mae", kResiduals | kDelta)                           \
  ROW(kRelativeError, "relative_error", RelativeError, kIdentity, kReal, "mae", kQuantiles)        \
  ROW(kSmoothAbsolute, "smooth_absolute", SmoothAbsolute, kIdentity, kReal, "mae",                 \
      kResiduals | kSpread)                                                                        \
  ROW(kSmoothQuantile, "smooth_quantile", SmoothQuantile, kSorted, kReal, "pinball",               \
      kResiduals | kSpread)                                                                        \
  ROW(kExpectile, "expectile", Expectile, kStacked, kReal, "rmse", kResiduals)                     \
  ROW(kHinge, "hinge", Hinge, kStep, kReal, "mae", 0)                                              \
  ROW(kOneAgainstRest, "one_against_rest", OneAgainstRest, kLogit, kClass, "error", 0)             \
  ROW(kListwise, "listwise", Supplied, kIdentity, kRelevance, "ndcg@10", 0)
// clang-format on

enum class Objective : uint32_t {
#define HORNBEAM_ENUMERATOR(enumerator, ...) enumerator,
  HORNBEAM_OBJECTIVES(HORNBEAM_ENUMERATOR)
#undef HORNBEAM_ENUMERATOR
};

// What an objective or a metric accepts as targets.
enum class Targets { kReal, kProbability, kClass, kAmount, kPositive, kRelevance, kAboveMinusOne };

struct ObjectiveFacts {
  const char* name;
  Link link;
  Targets targets;
  const char* metric;
  uint32_t traits;
};

namespace trait {
// For host code.
inline constexpr ObjectiveFacts kObjectives[] = {
#define HORNBEAM_FACTS(enumerator, name, formula, link, targets, metric, traits) \
  {name, Link::link, Targets::targets, metric, traits},
    HORNBEAM_OBJECTIVES(HORNBEAM_FACTS)
#undef HORNBEAM_FACTS
};
}  // namespace trait
using trait::kObjectives;

// A bit for each objective that passes the test. Unlike the table, a kernel can read that.
template <class Test>
consteval uint32_t objectives_where(Test passes) {
  uint32_t bits = 0;
  // nvcc takes a range-based loop over the table for a read at run time.
  for (uint32_t number = 0; number < sizeof kObjectives / sizeof *kObjectives; ++number) {
    bits |= (passes(kObjectives[number]) ? 1U : 0U) << number;
  }
  return bits;
}

template <uint32_t kTrait>
inline constexpr uint32_t kObjectivesWith = objectives_where([](const ObjectiveFacts& facts) {
  return (facts.traits & kTrait) != 0;
});
inline constexpr uint32_t kObjectivesOfClasses =
    objectives_where([](const ObjectiveFacts& facts) { return facts.targets == Targets::kClass; });

constexpr const ObjectiveFacts& facts_of(Objective objective) {
  return kObjectives[static_cast<uint32_t>(objective)];
}

constexpr bool is_ranking(Objective objective) {
  return facts_of(objective).targets == Targets::kRelevance;
}

// These have an output for each level of the parameter `quantile`.
constexpr bool has_levels(Objective objective) {
  return facts_of(objective).link == Link::kSorted || facts_of(objective).link == Link::kStacked;
}

constexpr bool has_trait(Objective objective, trait::Flags wanted) {
  return (facts_of(objective).traits & wanted) != 0;
}

inline constexpr int32_t kExponentialGains = 0;
inline constexpr int32_t kLinearGains = -1;

struct Loss {
  Objective objective = Objective::kSquaredError;
  Link link = Link::kIdentity;
  int32_t outputs = 1;
  int32_t target_columns = 1;  // One, which all outputs share, or one for each.
  double factor = 1;           // A power of two that normalises residuals, or amounts.
  double log_factor = 0;
  float power = 1;  // Tweedie's.
  int32_t ranking_depth = 0;
  // For each output, its quantile's level or Huber's delta. Any label weights and gains follow. In
  // the memory of the device in use.
  const double* levels = nullptr;

  // Only the drop-ins change the rest. See their parameters.
  double slope = 1;
  double total_weight = 0;  // Normalised, as is the next.
  double unit_weight = 1;   // What the user calls a weight of one.
  bool has_weights = false;
  bool weighs_labels = false;
  bool interpolates = false;
  bool divides_by_distance = true;
  bool damps_queries = true;
  bool shares_out_pairs = false;
  float most_strength = 0x1p12F;           // Of one row, so that a query's sum cannot overflow.
  int32_t first_gain = kExponentialGains;  // If positive, where their table starts in `levels`.
  // Set for each round where follows_spread: each output's sum of spread_quanta, a stride apart.
  const int64_t* spread_sums = nullptr;
  int32_t spread_stride = 1;

  HB_INLINE int32_t target_column(int32_t output) const { return target_columns == 1 ? 0 : output; }
  HB_INLINE bool is_among(uint32_t objectives) const {
    return (objectives >> static_cast<uint32_t>(objective) & 1) != 0;
  }
  HB_INLINE bool has_classes() const { return is_among(kObjectivesOfClasses); }
  HB_INLINE bool has_quantile_leaves() const {
    return is_among(kObjectivesWith<trait::kQuantileLeaves>);
  }
  HB_INLINE bool follows_spread() const { return is_among(kObjectivesWith<trait::kSpread>); }
  // Absolute error is twice the pinball loss of the median.
  HB_INLINE float pinball_slope() const { return objective == Objective::kQuantile ? 1 : 2; }
  HB_INLINE float label_weight(int32_t output, int32_t label) const {
    return static_cast<float>(levels[outputs + 2 * output + label]);
  }
};

template <class F>
struct Derivatives {
  F gradient;
  F hessian;
};

struct alignas(8) GradientPair {
  float gradient;
  float hessian;
};

// Bounds on derivatives that keep every later product inside float32's range.
inline constexpr float kSmallestDerivative = 0x1p-80F;
inline constexpr float kLargestDerivative = 0x1p40F;

// A row takes part in a tree if and only if this gives it a positive hessian. Rows left out of the
// sample come here with zero weight.
template <class F>
HB_INLINE Derivatives<F> weighted(Derivatives<F> row, F weight) {
  const F gradient = clamped(row.gradient, -kLargestDerivative, kLargestDerivative) * weight;
  const F hessian = clamped(row.hessian * weight, kSmallestDerivative, kLargestDerivative);
  return {magnitude(gradient) >= kSmallestDerivative ? gradient : F{},
          weight > 0.0F ? hessian : F{}};
}

}  // namespace hornbeam
