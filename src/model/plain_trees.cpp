#include "model/plain_trees.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <queue>
#include <tuple>

#include "base/error.h"
#include "model/shared_encodings.h"

namespace hornbeam {
namespace {

bool are_bounds(const std::vector<int64_t>& starts, size_t items) {
  return !starts.empty() && starts.front() == 0 && std::ranges::is_sorted(starts) &&
         static_cast<size_t>(starts.back()) == items;
}

void check_sizes(const PlainTrees& trees) {
  const size_t nodes = trees.left.size();
  const auto all_fit = [&](const auto&... arrays) { return ((arrays.size() == nodes) && ...); };
  if (!all_fit(trees.right, trees.feature, trees.number, trees.test, trees.missing_left,
               trees.threshold, trees.value, trees.gain, trees.hessian, trees.rows) ||
      !are_bounds(trees.starts, nodes) || trees.list_starts.size() != nodes + 1 ||
      !are_bounds(trees.list_starts, trees.listed.size())) {
    refuse("the arrays of the trees differ in length");
  }
}

// The positions among all nodes of those that the tree's root reaches.
std::vector<int64_t> breadth_first(const PlainTrees& trees, int64_t tree) {
  const int64_t root = trees.starts[tree];
  const int64_t size = trees.starts[tree + 1] - root;
  if (size == 0) refuse("tree ", tree, " has no nodes");
  std::vector<int64_t> order{root};
  std::vector<bool> is_reached(size);
  is_reached[0] = true;
  for (size_t index = 0; index < order.size(); ++index) {
    const int64_t node = order[index];
    if (trees.left[node] < 0) continue;
    for (const int32_t child : {trees.left[node], trees.right[node]}) {
      if (child < 0 || child >= size) refuse("tree ", tree, " has a child that is out of range");
      if (is_reached[child]) refuse("tree ", tree, " has a cycle, or a node with two parents");
      is_reached[child] = true;
      order.push_back(root + child);
    }
  }
  return order;
}

Node node_without_test(const PlainTrees& trees, int64_t at, int64_t tree) {
  const Node node{.number = trees.number[at],
                  .value = trees.value[at],
                  .gain = trees.gain[at],
                  .hessian = trees.hessian[at],
                  .rows = trees.rows[at]};
  if (std::isnan(node.gain) || !std::isfinite(node.hessian) || node.rows < 0) {
    refuse("tree ", tree, " has a gain or a cover that makes no sense");
  }
  return node;
}

int32_t zero_encoding(Model& model, int32_t feature, std::map<int32_t, int32_t>& known) {
  const auto [found, is_new] = known.try_emplace(feature, model.encodings.size());
  if (is_new) {
    model.encodings.push_back(
        {feature, {std::numeric_limits<double>::quiet_NaN()}, Lookup::kZeroIsMissing});
  }
  return found->second;
}

// The categories that an encoding does not give the value of the unknown ones.
std::vector<int32_t> notable_categories(const Encoding& encoding) {
  const double unknown = encoding.value_of(-1);
  std::vector<int32_t> notable;
  for (int32_t category = 0; category + 1 < std::ssize(encoding.values); ++category) {
    const double value = encoding.values[category];
    if (value != unknown && !(std::isnan(value) && std::isnan(unknown))) {
      notable.push_back(category);
    }
  }
  return notable;
}

void number_tree(PlainTrees& trees, int64_t root, Numbering numbering) {
  using Waiting = std::tuple<double, int32_t, int64_t>;  // Minus the gain, the number, the node.
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> splits;
  const auto make = [&](int64_t node, int32_t number) {
    trees.number[node] = number;
    if (trees.left[node] < 0) return;
    splits.emplace(numbering == Numbering::kByLevel ? 0 : -trees.gain[node], number, node);
  };
  make(root, 0);
  for (int32_t made = 0; !splits.empty(); ++made) {
    const auto [priority, number, node] = splits.top();
    splits.pop();
    const bool are_apart = numbering == Numbering::kLeavesApart;
    if (are_apart) trees.number[node] = made;
    make(root + trees.left[node], are_apart ? number : 2 * made + 1);
    make(root + trees.right[node], are_apart ? made + 1 : 2 * made + 2);
  }
}

}  // namespace

void add_plain_trees(Model& model, const PlainTrees& trees, Lookup categories) {
  check_sizes(trees);
  std::vector<ListedSplit> listed_splits;
  std::map<int32_t, int32_t> zero_encodings;
  model.nodes.reserve(trees.left.size());
  for (int64_t tree = 0; tree + 1 < std::ssize(trees.starts); ++tree) {
    int32_t next_child = 1;
    for (const int64_t at : breadth_first(trees, tree)) {
      Node& node = model.nodes.emplace_back(node_without_test(trees, at, tree));
      if (trees.left[at] < 0) continue;
      node.feature = trees.feature[at];
      if (node.feature < 0 || node.feature >= model.features) {
        refuse("tree ", tree, " splits on an unknown feature");
      }
      node.left = next_child;
      next_child += 2;
      node.missing_left = trees.missing_left[at] != 0;
      const auto test = static_cast<SplitTest>(trees.test[at]);
      if (test == SplitTest::kListedGoLeft || test == SplitTest::kListedGoRight) {
        const auto first = trees.listed.begin();
        listed_splits.push_back({std::ssize(model.nodes) - 1,
                                 {first + trees.list_starts[at], first + trees.list_starts[at + 1]},
                                 test == SplitTest::kListedGoLeft});
        continue;
      }
      node.threshold = trees.threshold[at];
      if (test == SplitTest::kZeroIsMissing) {
        node.encoding = zero_encoding(model, node.feature, zero_encodings);
      }
    }
    model.tree_starts.push_back(std::ssize(model.nodes));
  }
  encode_listed_splits(model, std::move(listed_splits), categories);
  model.validate();
}

PlainTrees plain_trees_of(const Model& model) {
  std::vector<std::vector<int32_t>> notable;
  for (const Encoding& encoding : model.encodings) notable.push_back(notable_categories(encoding));
  PlainTrees trees{.starts = model.tree_starts, .list_starts = {0}};
  for (const Node& node : model.nodes) {
    SplitTest test = node.encoding < 0 ? SplitTest::kThreshold : SplitTest::kZeroIsMissing;
    bool missing_left = node.missing_left;
    if (model.tests_categories(node)) {
      const Encoding& encoding = model.encodings[node.encoding];
      const bool unknown_left = model.goes_left(node, encoding.value_of(-1));
      missing_left = model.goes_left(node, encoding.values.back());
      test = unknown_left ? SplitTest::kListedGoRight : SplitTest::kListedGoLeft;
      for (const int32_t category : notable[node.encoding]) {
        if (model.goes_left(node, encoding.values[category]) != unknown_left) {
          trees.listed.push_back(category);
        }
      }
    }
    trees.left.push_back(node.is_leaf() ? -1 : node.left);
    trees.right.push_back(node.is_leaf() ? -1 : node.left + 1);
    trees.feature.push_back(node.feature);
    trees.number.push_back(node.number);
    trees.test.push_back(static_cast<uint8_t>(test));
    trees.missing_left.push_back(missing_left ? 1 : 0);
    trees.threshold.push_back(node.threshold);
    trees.value.push_back(node.value);
    trees.gain.push_back(node.gain);
    trees.hessian.push_back(node.hessian);
    trees.rows.push_back(node.rows);
    trees.list_starts.push_back(std::ssize(trees.listed));
  }
  return trees;
}

void number_nodes(PlainTrees& trees, Numbering numbering) {
  for (size_t tree = 0; tree + 1 < trees.starts.size(); ++tree) {
    const int64_t root = trees.starts[tree];
    if (trees.number[root] < 0) number_tree(trees, root, numbering);
  }
}

}  // namespace hornbeam
