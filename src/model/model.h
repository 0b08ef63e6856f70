#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "math/elements.h"
#include "math/objectives.h"
#include "math/routing.h"

namespace hornbeam {

// The numbers are part of the model format.
enum class Task : uint32_t { kRegression, kClassification, kRanking };

bool suits(Task task, Objective objective);

// Gives each category of a column a number, by which splits part the categories into two sets.
struct Encoding {
  int32_t feature = 0;
  std::vector<double> values;  // By category number. The last is for missing and unseen ones.
  Lookup lookup = Lookup::kExact;

  double value_of(double cell) const {
    return look_up(cell, values.data(), std::ssize(values) - 1, lookup);
  }
};

struct Node {
  int32_t feature = -1;  // Negative for a leaf.
  int32_t left = 0;      // An index within the tree, after this node's. The right child follows it.
  bool missing_left = false;
  int32_t number = -1;   // What another library's file called it, if it came from one.
  double threshold = 0;  // Values up to and including this go left.
  double value = 0;      // What a leaf adds to the score; for a split, what it would have added.
  double gain = 0;
  double hessian = 0;
  int64_t rows = 0;  // Training rows that were in the round's sample and had weight.
  // A split on a categorical column tests the value that this encoding gives it.
  int32_t encoding = -1;
  // If not negative, that value is tested by category_goes_left, and not against the threshold.
  int32_t category_set = -1;

  bool is_leaf() const { return feature < 0; }
  bool operator==(const Node&) const = default;
};

// An ensemble over the user's own columns. Tree t adds to output t % outputs(), and a raw score is
// the intercept plus the leaves, added in tree order.
struct Model {
  Task task = Task::kRegression;
  Objective objective = Objective::kSquaredError;
  Link link_function = Link::kIdentity;
  int32_t features = 0;
  std::vector<double> intercepts;  // One for each output.
  std::vector<Node> nodes;         // Tree after tree, each in breadth-first order.
  std::vector<int64_t> tree_starts{0};
  std::vector<Encoding> encodings;
  std::vector<SmallSet> category_sets;  // In the order of their nodes.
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

  Link link() const { return link_function; }

  // What splits test: the columns, then the encodings.
  int32_t inputs() const { return features + static_cast<int32_t>(encodings.size()); }
  int32_t input_of(const Node& node) const {
    return node.encoding < 0 ? node.feature : features + node.encoding;
  }

  bool tests_categories(const Node& node) const {
    return node.encoding >= 0 && encodings[node.encoding].lookup != Lookup::kZeroIsMissing;
  }

  // `input` is the value of the node's input.
  bool goes_left(const Node& node, double input) const {
    return node.category_set < 0 ? value_goes_left(input, node.threshold, node.missing_left)
                                 : category_goes_left(input, category_sets[node.category_set]);
  }

  // Those trees or rounds, with everything else but the attributes.
  Model with_trees(std::span<const int64_t> indices) const;
  Model with_trees(int64_t first, int64_t end) const;
  Model slice(int64_t first_round, int64_t end_round) const;
  void keep_rounds(int64_t count);

  // Throws an InputError unless the model is safe to predict with.
  void validate() const;
};

}  // namespace hornbeam
