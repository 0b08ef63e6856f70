// Scores and ranks splits, and values leaves.
//
// A candidate sends a feature's value bins up to `bin` left. Missing values go right, and, if the
// node has any, a second candidate sends them left. The last value bin is a candidate too: it
// parts missing values from all others. See also ScanOrder.
#pragma once

#include "math/fixed_point.h"

namespace hornbeam {

template <class T>
struct Penalties {
  T lambda = 0;
  T alpha = 0;
  T max_step = 0;
};

// For category_lists.h.
struct ListRules {
  SetSearch search = SetSearch::kBestCut;
  int32_t longest = 0;
  int32_t group_rows = 0;
  int32_t category_rows = 0;
  float smoothing = 0;
  float lambda = 0;
};

// All that one tree's split search needs. Floats are in narrow quanta, whatever the cells' width.
struct SplitRules {
  Penalties<float> penalties;
  float min_gain = 0;
  bool wide = false;
  bool plain = true;             // No L1 penalty, and no limit or constraint on steps.
  int32_t count_bits = 0;        // Nonzero where wide hessians carry a row count.
  int32_t min_count = 0;         // Zero where they do not.
  int64_t min_hessian = 1;       // For Sums::hessian >> count_bits.
  float category_smoothing = 0;  // The hessian of some average rows.
  float chance_gain = 0;         // What one more category adds to the best set's gain, in noise.
  ScanOrder order = ScanOrder::kRising;
  bool gain_unclamped = false;
  bool estimates_rows = false;  // False where min_hessian already keeps min_estimated_rows.
  int32_t min_estimated_rows = 0;
  ListRules lists;
};

HB_INLINE float bounded_float(double value) { return static_cast<float>(lesser(value, 0x1p100)); }

HB_INLINE SplitRules make_split_rules(const GradientStats& stats, const TreeScale& scale,
                                      const TreeSettings& settings) {
  const double per_gradient = scale.gradient_factor;
  const double per_hessian = scale.hessian_factor;
  // When all rows have the same hessian, a limit on hessians is a limit on rows.
  const int64_t row_hessian = to_narrow<float>({0.0F, stats.largest_hessian}, scale).hessian;
  const bool even = stats.narrow_hessian == row_hessian * stats.active_rows;
  const bool limits_rows = settings.min_samples_leaf > 1;

  SplitRules rules;
  rules.wide = range_needs_wide_cells(stats) || (limits_rows && !even);
  if (rules.wide && limits_rows) {
    rules.count_bits = exponent_above(static_cast<double>(stats.active_rows + 1));
    rules.min_count = settings.min_samples_leaf;
  }
  const double finer = rules.wide ? power_of_two(32 - rules.count_bits) : 1.0;
  const double least = clamped(settings.min_child_weight * per_hessian, 0.0, 0x1p31 - 1) * finer;
  rules.min_hessian = static_cast<int64_t>(least);
  if (static_cast<double>(rules.min_hessian) < least) ++rules.min_hessian;
  const int32_t rows = greater(settings.min_samples_leaf, settings.min_estimated_rows);
  const int64_t for_rows = rows > 1 && even && !rules.wide ? row_hessian * rows : 1;
  rules.min_hessian = greater(rules.min_hessian, clamped<int64_t>(for_rows, 1, INT32_MAX));

  const bool clips = settings.max_step > 0;
  rules.plain = settings.reg_alpha == 0 && !clips && !settings.monotone;
  rules.penalties = {static_cast<float>(settings.reg_lambda * per_hessian),
                     static_cast<float>(lesser(settings.reg_alpha * per_gradient, 0x1p32)),
                     bounded_float(clips ? settings.max_step * per_gradient / per_hessian : 1e300)};
  rules.min_gain =
      bounded_float(settings.min_split_gain * per_gradient * per_gradient / per_hessian);

  constexpr double kSmoothingRows = 40;
  constexpr double kTwoOverPi = 0.6366197723675814;
  const auto hessians = static_cast<double>(stats.narrow_hessian + 1);
  const double per_size = per_gradient / size_factor(stats.largest_gradient);
  const double squares = static_cast<double>(stats.gradient_squares) * 0x1p24 * per_size * per_size;
  rules.category_smoothing =
      static_cast<float>(kSmoothingRows * hessians / static_cast<double>(stats.active_rows + 1));
  rules.chance_gain = static_cast<float>(
      lesser(settings.category_penalty * kTwoOverPi * squares / hessians, 0x1p80));

  rules.order = settings.scan_order;
  rules.gain_unclamped = settings.measures_gain_unclamped && settings.monotone;
  rules.estimates_rows = settings.min_estimated_rows > 0 && (!even || rules.wide);
  rules.min_estimated_rows = settings.min_estimated_rows;
  rules.lists = {settings.set_search,
                 settings.max_listed_categories,
                 settings.min_group_rows,
                 settings.min_category_rows,
                 bounded_float(settings.list_smoothing * per_hessian),
                 static_cast<float>(settings.list_lambda * per_hessian)};
  return rules;
}

// The step that minimises 2 G w + (H + lambda) w^2 + 2 alpha |w| within the limit.
template <class V>
HB_INLINE V newton_step(V gradient, V hessian, const Penalties<ElementOf<V>>& penalties) {
  const V size = greater(magnitude(gradient) - penalties.alpha, V{}) / (hessian + penalties.lambda);
  return with_sign_of(-gradient, lesser(size, splat<V>(penalties.max_step)));
}

// Takes int32 lanes from narrow cells or int64 lanes from wide ones.
template <class I>
HB_INLINE Derivatives<Like<float, I>> in_narrow_quanta(I gradient, I hessian,
                                                       const SplitRules& rules) {
  if constexpr (sizeof(ElementOf<I>) == 4) {
    return {convert<float>(gradient), convert<float>(hessian)};
  } else {
    const float coarser = static_cast<float>(int64_t{1} << rules.count_bits) * 0x1p-32F;
    return {convert<float>(gradient) * 0x1p-32F,
            convert<float>(hessian >> rules.count_bits) * coarser};
  }
}

HB_INLINE Derivatives<float> in_narrow_quanta(const Sums& sums, const SplitRules& rules) {
  if (rules.wide) return in_narrow_quanta(sums.gradient, sums.hessian, rules);
  return in_narrow_quanta(static_cast<int32_t>(sums.gradient), static_cast<int32_t>(sums.hessian),
                          rules);
}

// The steps that monotone constraints leave a node.
struct StepRange {
  float low = -0x1p100F;
  float high = 0x1p100F;
};

// What split_score needs to know of the node.
struct NodeTerms {
  Sums total;
  StepRange range;
  float step = 0;
};

HB_INLINE NodeTerms node_terms(const Sums& total, StepRange range, const SplitRules& rules) {
  const Derivatives<float> node = in_narrow_quanta(total, rules);
  const float step = newton_step(node.gradient, node.hessian, rules.penalties);
  return {total, range, clamped(step, range.low, range.high)};
}

// Whether both children are big enough, as a mask for float32 lanes.
template <class I>
HB_INLINE auto children_allowed(I left_hessian, I right_hessian, const SplitRules& rules) {
  const I least = lesser(left_hessian, right_hessian);
  if constexpr (sizeof(ElementOf<I>) == 4) {
    return least >= static_cast<int32_t>(rules.min_hessian);
  } else {
    const int64_t count_mask = (int64_t{1} << rules.count_bits) - 1;
    const I fewest = lesser(left_hessian & count_mask, right_hessian & count_mask);
    return convert<int32_t>(((least >> rules.count_bits) >= rules.min_hessian) &
                            (fewest >= int64_t{rules.min_count})) != 0;
  }
}

// How much better a child does with its own step than with its parent's.
template <class F>
HB_INLINE F improvement(Derivatives<F> child, F step, float parent_step,
                        const Penalties<float>& penalties) {
  const F slope = 2.0F * child.gradient + (child.hessian + penalties.lambda) * (parent_step + step);
  return (parent_step - step) * slope +
         2.0F * penalties.alpha * (magnitude(parent_step) - magnitude(step));
}

inline constexpr float kNoScore = 0.0F;

// Ranks one node's candidates as their gains would; kNoScore for one that is not allowed. Both
// forms measure the children against each other or against the parent's step, so that a large
// common gradient does not cancel the result in float32. kPlain must equal rules.plain.
// `direction` is the feature's monotone constraint. With none, the two sides may change places.
template <bool kPlain, class I>
HB_INLINE Like<float, I> split_score(I left_gradient, I left_hessian, const NodeTerms& node,
                                     int direction, const SplitRules& rules) {
  using F = Like<float, I>;
  const I right_gradient = static_cast<ElementOf<I>>(node.total.gradient) - left_gradient;
  const I right_hessian = static_cast<ElementOf<I>>(node.total.hessian) - left_hessian;
  const Derivatives<F> left = in_narrow_quanta(left_gradient, left_hessian, rules);
  const Derivatives<F> right = in_narrow_quanta(right_gradient, right_hessian, rules);
  F score;
  if constexpr (kPlain) {
    const F left_weight = left.hessian + rules.penalties.lambda;
    const F right_weight = right.hessian + rules.penalties.lambda;
    const F contrast = left.gradient * right_weight - right.gradient * left_weight;
    score = contrast * contrast / (left_weight * right_weight);
  } else {
    const Penalties<float>& penalties = rules.penalties;
    const F left_step = clamped(newton_step(left.gradient, left.hessian, penalties), node.range.low,
                                node.range.high);
    const F right_step = clamped(newton_step(right.gradient, right.hessian, penalties),
                                 node.range.low, node.range.high);
    score = improvement(left, left_step, node.step, penalties) +
            improvement(right, right_step, node.step, penalties);
    score = (right_step - left_step) * static_cast<float>(direction) < 0.0F ? F{} : score;
  }
  return children_allowed(left_hessian, right_hessian, rules) ? score : splat<F>(kNoScore);
}

template <class Lane>
HB_INLINE float score_in(Lane gradient, Lane hessian, const NodeTerms& node, int direction,
                         const SplitRules& rules) {
  return rules.plain ? split_score<true>(gradient, hessian, node, direction, rules)
                     : split_score<false>(gradient, hessian, node, direction, rules);
}

// For one candidate, in either width.
HB_INLINE float score_of(const Sums& left, const NodeTerms& node, int direction,
                         const SplitRules& rules) {
  if (rules.wide) return score_in(left.gradient, left.hessian, node, direction, rules);
  return score_in(static_cast<int32_t>(left.gradient), static_cast<int32_t>(left.hessian), node,
                  direction, rules);
}

struct Split {
  float score = kNoScore;
  int32_t feature = -1;
  int32_t bin = 0;
  bool missing_left = false;
  bool saw_missing = false;  // Whether the node has active rows that lack the feature.
  ScanOrder order = ScanOrder::kRising;
  Sums left;
};

// Ties go to the lowest feature, and then to the candidate that its passes reach first.
// Only a score above kNoScore beats a default Split.
HB_INLINE bool is_better(const Split& a, const Split& b) {
  if (a.score != b.score) return a.score > b.score;
  if (a.feature != b.feature) return a.feature < b.feature;
  if (a.missing_left != b.missing_left) return a.missing_left == (a.order == ScanOrder::kLeftFirst);
  return a.missing_left && a.order != ScanOrder::kRising ? a.bin > b.bin : a.bin < b.bin;
}

// The step of the unsplit node, against which gains are measured.
HB_INLINE float base_step(const NodeTerms& terms, const SplitRules& rules) {
  return rules.gain_unclamped ? node_terms(terms.total, {}, rules).step : terms.step;
}

// A node's scores are its gains, plus a cost, times a factor.
struct ScoreScale {
  float factor;
  float cost;
};

HB_INLINE ScoreScale score_scale(const NodeTerms& terms, const SplitRules& rules) {
  const Penalties<float>& penalties = rules.penalties;
  const Derivatives<float> node = in_narrow_quanta(terms.total, rules);
  const float step = terms.step;
  const float cost = penalties.lambda * step * step + 2.0F * penalties.alpha * magnitude(step);
  if (rules.gain_unclamped) {
    return {1.0F, cost + improvement(node, base_step(terms, rules), step, penalties)};
  }
  if (!rules.plain) return {1.0F, cost};
  const float factor = node.hessian + 2.0F * penalties.lambda;
  return {factor, cost * ((node.hessian + penalties.lambda) / factor)};
}

HB_INLINE float gain_of_score(float score, const NodeTerms& terms, const SplitRules& rules) {
  const ScoreScale scale = score_scale(terms, rules);
  return score / scale.factor - scale.cost;
}

HB_INLINE float score_of_gain(float gain, const NodeTerms& terms, const SplitRules& rules) {
  const ScoreScale scale = score_scale(terms, rules);
  return (gain + scale.cost) * scale.factor;
}

// The gain of a node's best split, or zero if the node must stay a leaf.
HB_INLINE float accepted_gain(const Split& best, const NodeTerms& terms, const SplitRules& rules) {
  if (best.feature < 0) return 0.0F;
  // Rounding alone gives a node of identical rows a gain far below this.
  const float noise =
      0x1p-40F * magnitude(terms.step * in_narrow_quanta(terms.total, rules).gradient);
  const float gain = gain_of_score(best.score, terms, rules);
  return gain > greater(rules.min_gain, noise) ? gain : 0.0F;
}

// A column that no candidate takes above this is retired, if its tree retires columns.
HB_INLINE float retiring_score(const NodeTerms& terms, const SplitRules& rules) {
  return greater(score_of_gain(rules.min_gain, terms, rules), kNoScore);
}

inline constexpr int32_t kNoBin = -1;

// These two take the feature's FeatureRule::missing_as.
HB_INLINE bool missing_goes_left(const Split& split, const Sums& total, int32_t missing_as) {
  if (missing_as != kNoBin) return missing_as <= split.bin;
  if (split.saw_missing || split.order != ScanOrder::kRising) return split.missing_left;
  return split.left.hessian > total.hessian - split.left.hessian;
}

// With no missing values, the second pass would repeat the first, but for its estimates of rows.
HB_INLINE bool takes_pass(bool missing_left, bool saw_missing, int32_t missing_as,
                          const SplitRules& rules) {
  return missing_left == (rules.order == ScanOrder::kLeftFirst) || saw_missing ||
         (rules.estimates_rows && missing_as == kNoBin);
}

// False for a node that no split can suit, so that its histogram need not be built.
HB_INLINE bool may_split(int32_t depth, const Sums& total, const SplitRules& rules,
                         const TreeSettings& settings) {
  const int64_t count = total.hessian & ((int64_t{1} << rules.count_bits) - 1);
  return depth < settings.max_depth &&
         (total.hessian >> rules.count_bits) / 2 >= rules.min_hessian &&
         count / 2 >= rules.min_count;
}

// Undoes to_wide with no count bits.
HB_INLINE Derivatives<double> from_wide(const Sums& sums, const TreeScale& scale) {
  return {static_cast<double>(sums.gradient) * 0x1p-32 / scale.gradient_factor,
          static_cast<double>(sums.hessian) * 0x1p-32 / scale.hessian_factor};
}

// If not, the tree's value is zero, whatever a back end finds for it.
HB_INLINE bool takes_step(int64_t nodes, const TreeSettings& settings) {
  return nodes > 1 || !settings.needs_split_to_step;
}

// What a leaf adds to the scores for a step.
HB_INLINE double value_of_step(double step, const TreeSettings& settings) {
  const double value = step * settings.leaf_factor;
  const double limit = settings.max_leaf_value;
  return limit > 0 ? clamped(value, -limit, limit) : value;
}

// A Newton step's. `sums` are of to_wide with no count bits, whichever cells grew the tree.
HB_INLINE double leaf_value(const Sums& sums, const TreeScale& scale, const TreeSettings& settings,
                            bool below_run) {
  if (sums.hessian == 0) return 0;
  const Derivatives<double> leaf = from_wide(sums, scale);
  const Penalties<double> penalties{settings.reg_lambda + (below_run ? settings.list_lambda : 0),
                                    settings.reg_alpha,
                                    settings.max_step > 0 ? settings.max_step : 1e300};
  return value_of_step(newton_step(leaf.gradient, leaf.hessian, penalties), settings);
}

// Best-first growth splits the leaf with the highest gain, until the tree has max_leaves. Ties go
// to the leaf that this very order created first, a left child before its sibling. A back end may
// search ahead of the order, and then prunes what the order did not reach.
HB_INLINE bool splits_sooner(float gain, int32_t birth, float other_gain, int32_t other_birth) {
  return gain != other_gain ? gain > other_gain : birth < other_birth;
}

}  // namespace hornbeam
