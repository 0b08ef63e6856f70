// Trees as other libraries keep them: in any order of nodes, with lists of categories.
#pragma once

#include <vector>

#include "model/model.h"

namespace hornbeam {

// python/hornbeam/_formats/trees.py has the same numbers.
enum class SplitTest : uint8_t { kThreshold, kZeroIsMissing, kListedGoLeft, kListedGoRight };

// An element for each node, tree after tree. A tree's first node is its root.
struct PlainTrees {
  std::vector<int64_t> starts;
  std::vector<int32_t> left;  // Within the tree. Negative for a leaf.
  std::vector<int32_t> right;
  std::vector<int32_t> feature;
  std::vector<int32_t> number;
  std::vector<uint8_t> test;  // A SplitTest.
  std::vector<uint8_t> missing_left;
  std::vector<double> threshold;
  std::vector<double> value;
  std::vector<double> gain;
  std::vector<double> hessian;
  std::vector<int64_t> rows;
  // A node's categories are listed[list_starts[node]] up to listed[list_starts[node + 1]].
  std::vector<int64_t> list_starts;
  std::vector<int32_t> listed;
};

// Gives a model that has no trees these, without the nodes that no root reaches. They may come from
// a damaged file: anything unsound is an InputError.
void add_plain_trees(Model& model, const PlainTrees& trees, Lookup categories);

// A list has the categories that part from the unknown ones, in ascending order.
PlainTrees plain_trees_of(const Model& model);

// The order in which a library would have made the nodes.
enum class Numbering {
  kByLevel,
  kByGain,
  // By gain, counting splits and leaves separately. A left child takes over its parent's leaf.
  kLeavesApart,
};

// Numbers the nodes of the trees that have no numbers. The trees must be sound.
void number_nodes(PlainTrees& trees, Numbering numbering);

}  // namespace hornbeam
