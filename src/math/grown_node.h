// A tree as a device grows it, and the last step in valuing its leaves.
#pragma once

#include "math/constraints.h"

namespace hornbeam {

// Children come after their parent.
struct GrownNode {
  int32_t feature = -1;  // Negative for a leaf.
  int32_t left = 0;      // The right child follows it.
  int32_t bin = 0;
  bool missing_left = false;  // From missing_goes_left.
  bool categorical = false;   // Then left_codes alone decides, for the missing code too.
  bool below_run = false;     // From mark_children.
  float gain = 0;             // From accepted_gain.
  SmallSet left_codes;
  // Leaves only: the active rows, their sums of to_wide with no count bits, and what is added to
  // the scores.
  int64_t rows = 0;
  Sums sums;
  double value = 0;
};

// Tells the children of a split whether TreeSettings::list_lambda applies to their values.
HB_INLINE void mark_children(GrownNode* nodes, const GrownNode& split, const FeatureRule* rules) {
  const bool is_run = rules[split.feature].categorical == kSets;
  nodes[split.left].below_run = nodes[split.left + 1].below_run = is_run;
}

// Scratch memory for keep_monotone.
struct ValueSpan {
  double mean;
  double weight;
  double low;
  double high;
};

// Gives two children their parts of what their parent's leaves may have.
HB_INLINE void share_span(const ValueSpan& own, double parting, int direction,
                          ValueSpan* children) {
  ValueSpan& lower = children[direction < 0 ? 1 : 0];
  ValueSpan& upper = children[direction < 0 ? 0 : 1];
  lower.low = own.low;
  lower.high = direction == 0 ? own.high : parting;
  upper.low = direction == 0 ? own.low : parting;
  upper.high = own.high;
}

// Each constrained split parts its sides halfway between its children's own values.
HB_INLINE void clamp_by_halves(GrownNode* nodes, int32_t count, const FeatureRule* rules,
                               const TreeScale& scale, const TreeSettings& settings,
                               ValueSpan* spans) {
  constexpr double kFar = 0x1p1022;
  for (int32_t index = count - 1; index >= 0; --index) {
    GrownNode& node = nodes[index];
    spans[index] = {node.value, 0, -kFar, kFar};
    if (node.feature < 0) continue;
    node.sums = nodes[node.left].sums + nodes[node.left + 1].sums;
    spans[index].mean = leaf_value(node.sums, scale, settings, node.below_run);
  }
  for (int32_t index = 0; index < count; ++index) {
    GrownNode& node = nodes[index];
    const ValueSpan own = spans[index];
    if (node.feature < 0) {
      node.value = clamped(node.value, own.low, own.high);
      continue;
    }
    const double parting = clamped(spans[node.left].mean, own.low, own.high) / 2 +
                           clamped(spans[node.left + 1].mean, own.low, own.high) / 2;
    share_span(own, parting, rules[node.feature].direction, spans + node.left);
  }
}

// Each constrained split parts its sides where that clamps its leaves least.
HB_INLINE void clamp_gently(GrownNode* nodes, int32_t count, const FeatureRule* rules,
                            ValueSpan* spans) {
  for (int32_t index = count - 1; index >= 0; --index) {
    const GrownNode& node = nodes[index];
    if (node.feature < 0) {
      spans[index] = {node.value, static_cast<double>(node.sums.hessian), node.value, node.value};
      continue;
    }
    const ValueSpan left = spans[node.left];
    const ValueSpan right = spans[node.left + 1];
    const double weight = left.weight + right.weight;
    spans[index] = {left.mean + (right.mean - left.mean) * (right.weight / greater(weight, 1.0)),
                    weight, lesser(left.low, right.low), greater(left.high, right.high)};
  }
  // On the way down, each span turns from what its leaves have into what they may have.
  for (int32_t index = 0; index < count; ++index) {
    GrownNode& node = nodes[index];
    const ValueSpan own = spans[index];
    if (node.feature < 0) {
      node.value = clamped(node.value, own.low, own.high);
      continue;
    }
    const int direction = rules[node.feature].direction;
    const ValueSpan& lower = spans[node.left + (direction < 0 ? 1 : 0)];
    const ValueSpan& upper = spans[node.left + (direction < 0 ? 0 : 1)];
    // Halfway, as the search assumed, unless a value nearer to one side clamps less.
    const double between = clamped(lower.mean / 2 + upper.mean / 2, lesser(lower.high, upper.low),
                                   greater(lower.high, upper.low));
    const double parting =
        clamped(lower.mean <= upper.mean ? between : own.mean, own.low, own.high);
    share_span(own, parting, direction, spans + node.left);
  }
}

// The search kept steps in order, but leaves are valued afresh, from finer sums or as quantiles.
// This gives each constrained split a value that parts its two sides, and clamps the leaves to it.
HB_INLINE void keep_monotone(GrownNode* nodes, int32_t count, const FeatureRule* rules,
                             const TreeScale& scale, const TreeSettings& settings,
                             ValueSpan* spans) {
  if (settings.halves_monotone_ranges) {
    clamp_by_halves(nodes, count, rules, scale, settings, spans);
  } else {
    clamp_gently(nodes, count, rules, spans);
  }
}

}  // namespace hornbeam
