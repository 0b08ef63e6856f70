#include "model/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/limits.h"

namespace hornbeam {
namespace {

// In breadth-first order each split's children are the next two nodes not yet claimed, which
// rules out cycles, shared nodes and orphans.
void check_tree(std::span<const Node> tree, int32_t features, int64_t index) {
  int64_t claimed = 1;
  int64_t depth = 0;
  int64_t level_end = 1;
  for (int64_t i = 0; i < std::ssize(tree); ++i) {
    const Node& node = tree[i];
    if (i >= claimed) refuse("tree ", index, " has a node with no parent");
    if (i == level_end) {
      ++depth;
      level_end = claimed;
    }
    if (!std::isfinite(node.value)) refuse("tree ", index, " has a value that is not finite");
    if (node.is_leaf()) continue;
    if (node.feature >= features) refuse("tree ", index, " splits on an unknown feature");
    if (std::isnan(node.threshold)) refuse("tree ", index, " has a threshold that is NaN");
    if (node.left != claimed) refuse("tree ", index, " is not in breadth-first order");
    claimed += 2;
  }
  if (claimed != std::ssize(tree)) refuse("tree ", index, " lacks nodes");
  check_limit("a tree", depth, "levels of depth", kMaxDepth);
}

bool holds_codes(const Encoding& encoding) {
  if (encoding.lookup == Lookup::kZeroIsMissing) return false;
  return std::ranges::all_of(encoding.values, [](double value) {
    return std::isnan(value) ||
           (value >= 0 && value < kMissingCategory && value == std::trunc(value));
  });
}

void check_categories(const Model& model) {
  if (std::ssize(model.encodings) > kMaxFeatures) refuse("there are too many encodings");
  std::vector<bool> has_codes;
  for (const Encoding& encoding : model.encodings) {
    if (encoding.feature < 0 || encoding.feature >= model.features || encoding.values.empty()) {
      refuse("an encoding has no column or no values");
    }
    const bool needs_two =
        encoding.lookup == Lookup::kFloat32Floor || encoding.lookup == Lookup::kTruncated;
    if (encoding.lookup > Lookup::kZeroIsMissing || (needs_two && encoding.values.size() < 2)) {
      refuse("an encoding has a look-up that is unknown or does not fit it");
    }
    check_limit("a column", encoding.values.size() - 1, "categories", kMaxCategories);
    has_codes.push_back(holds_codes(encoding));
  }
  for (const Node& node : model.nodes) {
    if (node.encoding >= std::ssize(model.encodings) ||
        (node.encoding >= 0 && model.encodings[node.encoding].feature != node.feature)) {
      refuse("a node has an encoding that is not of its column");
    }
    if (node.category_set >= std::ssize(model.category_sets) ||
        (node.category_set >= 0 && (node.encoding < 0 || !has_codes[node.encoding]))) {
      refuse("a node has a set of categories that does not fit it");
    }
  }
}

}  // namespace

bool suits(Task task, Objective objective) {
  if (is_ranking(objective)) return task == Task::kRanking;
  if (Loss{objective}.has_classes()) return task == Task::kClassification;
  return task == Task::kRegression ||
         (task == Task::kClassification && facts_of(objective).targets == Targets::kProbability);
}

Model Model::slice(int64_t first_round, int64_t end_round) const {
  if (first_round < 0 || first_round > end_round || end_round > rounds()) {
    refuse("the model has ", rounds(), " rounds, and so not those from ", first_round, " to ",
           end_round);
  }
  return with_trees(first_round * outputs(), end_round * outputs());
}

Model Model::with_trees(int64_t first, int64_t end) const {
  std::vector<int64_t> indices(end - first);
  std::iota(indices.begin(), indices.end(), first);
  return with_trees(indices);
}

Model Model::with_trees(std::span<const int64_t> indices) const {
  Model part{task, objective, link_function, features, intercepts};
  part.encodings = encodings;
  size_t count = 0;
  for (const int64_t index : indices) count += tree(index).size();
  part.nodes.reserve(count);
  for (const int64_t index : indices) part.add_tree(tree(index));
  for (Node& node : part.nodes) {
    if (node.category_set < 0) continue;
    part.category_sets.push_back(category_sets[node.category_set]);
    node.category_set = static_cast<int32_t>(part.category_sets.size()) - 1;
  }
  return part;
}

void Model::keep_rounds(int64_t count) {
  tree_starts.resize(count * outputs() + 1);
  nodes.resize(tree_starts.back());
  int32_t last_set = -1;
  for (const Node& node : nodes) last_set = std::max(last_set, node.category_set);
  category_sets.resize(last_set + 1);
}

void Model::validate() const {
  if (static_cast<size_t>(objective) >= std::size(kObjectives)) refuse("the objective is unknown");
  if (!suits(task, objective)) refuse("the objective does not suit the task");
  // The drop-ins may leave the link out, or put one of their own in its place.
  const bool is_free =
      link() == Link::kIdentity || link() > Link::kSorted || objective == Objective::kOutside;
  if (static_cast<size_t>(link()) >= std::size(kLinkNames) ||
      (link() != facts_of(objective).link && !is_free)) {
    refuse("the link does not suit the objective");
  }
  if (features < 1) refuse("there are no features");
  check_limit("the model", features, "features", kMaxFeatures);
  check_limit("the model", intercepts.size(), "classes or outputs", kMaxClasses);
  check_limit("the model", nodes.size(), "nodes", kMaxNodes);
  if (intercepts.empty() ||
      (outputs() > 1 ? task == Task::kRanking : objective == Objective::kSoftmax)) {
    refuse("the number of outputs does not suit the objective");
  }
  if (!std::ranges::all_of(intercepts, [](double value) { return std::isfinite(value); })) {
    refuse("an intercept is not finite");
  }
  if (tree_starts.empty() || tree_starts.front() != 0 || tree_starts.back() != std::ssize(nodes) ||
      !std::ranges::is_sorted(tree_starts) || trees() % outputs() != 0) {
    refuse("the trees do not match the nodes and outputs");
  }
  for (int64_t index = 0; index < trees(); ++index) check_tree(tree(index), features, index);
  check_categories(*this);
}

}  // namespace hornbeam
