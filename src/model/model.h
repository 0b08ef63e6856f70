#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "math/objectives.h"

namespace hornbeam {

struct Node {
  int32_t feature = -1;  // Negative for a leaf.
  int32_t left = 0;      // An index within the tree, after this node's. The right child follows it.
  bool missing_left = false;
  double threshold = 0;  // Values up to and including this go left.
  double value = 0;      // What a leaf adds to the score; for a split, what it would have added.
  double gain = 0;
  double hessian = 0;
  int64_t rows = 0;  // Training rows that were in the round's sample and had weight.

  bool is_leaf() const { return feature < 0; }
  bool operator==(const Node&) const = default;
};

// An ensemble over the user's own columns. Tree t adds to output t % outputs(), and a raw score is
// the intercept plus the leaves, added in tree order.
struct Model {
  Objective objective = Objective::kSquaredError;
  int32_t features = 0;
  std::vector<double> intercepts;  // One for each output.
  std::vector<Node> nodes;         // Tree after tree, each in breadth-first order.
  std::vector<int64_t> tree_starts{0};
  // Facts for whoever loads the model, such as parameters and class labels.
  std::map<std::string, std::string> attributes;

  int32_t outputs() const { return static_cast<int32_t>(intercepts.size()); }
  int64_t trees() const { return static_cast<int64_t>(tree_starts.size()) - 1; }
  int64_t rounds() const { return trees() / outputs(); }

  std::span<const Node> tree(int64_t index) const {
    return {nodes.begin() + tree_starts[index], nodes.begin() + tree_starts[index + 1]};
  }

  void add_tree(std::span<const Node> tree) {
    nodes.insert(nodes.end(), tree.begin(), tree.end());
    tree_starts.push_back(static_cast<int64_t>(nodes.size()));
  }

  void keep_rounds(int64_t count) {
    tree_starts.resize(count * outputs() + 1);
    nodes.resize(tree_starts.back());
  }

  // Throws an InputError unless the model is safe to predict with.
  void validate() const;
};

}  // namespace hornbeam
