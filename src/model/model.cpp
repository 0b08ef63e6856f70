#include "model/model.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"

namespace hornbeam {
namespace {

// In breadth-first order each split's children are the next two nodes not yet claimed, which
// rules out cycles, shared nodes and orphans.
void check_tree(std::span<const Node> tree, int32_t features, int64_t index) {
  int64_t claimed = 1;
  for (int64_t i = 0; i < std::ssize(tree); ++i) {
    const Node& node = tree[i];
    if (i >= claimed) refuse("tree ", index, " has a node with no parent");
    if (!std::isfinite(node.value)) refuse("tree ", index, " has a value that is not finite");
    if (node.is_leaf()) continue;
    if (node.feature >= features) refuse("tree ", index, " splits on an unknown feature");
    if (std::isnan(node.threshold)) refuse("tree ", index, " has a threshold that is NaN");
    if (node.left != claimed) refuse("tree ", index, " is not in breadth-first order");
    claimed += 2;
  }
  if (claimed != std::ssize(tree)) refuse("tree ", index, " lacks nodes");
}

}  // namespace

void Model::validate() const {
  if (objective > kLastObjective) refuse("the objective is unknown");
  if (features < 1 || features > kMaxFeatures) refuse("the number of features is out of range");
  if (intercepts.empty() || std::ssize(intercepts) > kMaxClasses ||
      (objective == Objective::kSoftmax) != (outputs() > 1)) {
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
}

}  // namespace hornbeam
