// What a node's place in its tree allows: its columns, and the range of its steps.
#pragma once

#include "math/column_sample.h"
#include "math/small_set.h"
#include "math/split.h"

namespace hornbeam {

// How a feature is split. Only the drop-ins have kSingles: one category against the rest.
enum Splitting : int16_t { kThresholds, kSets, kSingles };

// A feature is one of the user's columns, or one encoding of a categorical column.
struct FeatureRule {
  int32_t column = 0;
  uint32_t position = 0;  // The column's, among those that vary.
  int32_t groups = 0;     // Indexes Constraints::groups.
  int16_t direction = 0;  // The monotone constraint.
  Splitting categorical = kThresholds;
  int32_t missing_as = kNoBin;  // The bin that they follow, if training had no missing values.
};

// In the memory of the device in use.
struct Constraints {
  const FeatureRule* features = nullptr;
  // Sets of interaction groups. Null if all columns may interact.
  const SmallSet* groups = nullptr;
};

inline constexpr int32_t kNoColumn = -1;

inline constexpr uint32_t kMostRetiringColumns = 64;

HB_INLINE uint64_t column_bit(const FeatureRule& rule) {
  return uint64_t{1} << rule.position % kMostRetiringColumns;
}

// A default one is the root's.
struct NodeLimits {
  uint64_t path = 0;  // A hash of the turns from the root.
  // The column_bit of each that had no acceptable split further up, if the tree retires columns.
  uint64_t retired = 0;
  StepRange steps;
  int32_t depth = 0;
  int32_t only_column = kNoColumn;  // If all splits above are on one column.
  SmallSet groups;                  // The interaction groups that hold all their columns.
};

// `left` and `total` are the sums of the parent's split on `feature`. Side 0 is the left.
HB_INLINE NodeLimits child_limits(const NodeLimits& parent, int side, int32_t feature,
                                  const Sums& left, const Sums& total, const SplitRules& rules,
                                  const Constraints& constraints) {
  const FeatureRule rule = constraints.features[feature];
  NodeLimits child = parent;
  child.path = scramble(parent.path + 1 + side);
  child.depth = parent.depth + 1;
  if (constraints.groups != nullptr) {
    const bool at_root = parent.depth == 0;
    const SmallSet& own = constraints.groups[rule.groups];
    child.only_column = at_root || parent.only_column == rule.column ? rule.column : kNoColumn;
    child.groups = at_root ? own : own & parent.groups;
  }
  if (rule.direction != 0) {
    const float middle = 0.5F * node_terms(left, parent.steps, rules).step +
                         0.5F * node_terms(total - left, parent.steps, rules).step;
    if ((rule.direction > 0) == (side == 0)) {
      child.steps.high = middle;
    } else {
      child.steps.low = middle;
    }
  }
  return child;
}

// Whether a node may split on one of its tree's features.
class FeatureFilter {
 public:
  HB_INLINE FeatureFilter(const NodeLimits& node, const ColumnSample& sample,
                          const Constraints& constraints)
      : node_(node),
        groups_(node.depth == 0 ? nullptr : constraints.groups),
        samples_(sample.varies_by_node()),
        tree_(sample.of_tree()),
        level_(sample.of_level(node.depth)),
        own_(sample.of_node(node.path)) {}

  HB_INLINE bool allows(const FeatureRule& rule) const {
    if (groups_ != nullptr && rule.column != node_.only_column &&
        !node_.groups.meets(groups_[rule.groups])) {
      return false;
    }
    if (!samples_) return (node_.retired & column_bit(rule)) == 0;
    const uint32_t in_level = level_.draw(tree_.draw(rule.position));
    return in_level < level_.kept && own_.draw(in_level) < own_.kept;
  }

 private:
  const NodeLimits& node_;
  const SmallSet* groups_;
  bool samples_;
  Lottery tree_;
  Lottery level_;
  Lottery own_;
};

}  // namespace hornbeam
