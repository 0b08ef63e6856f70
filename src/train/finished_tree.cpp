#include "train/finished_tree.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"

namespace hornbeam {

std::vector<Node> finish_tree(const GrownTree& tree, const Cuts& cuts, const TreeSettings& settings,
                              const Units& units) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  std::vector<int32_t> order{0};
  std::vector<Node> nodes;
  order.reserve(tree.nodes.size());
  nodes.reserve(tree.nodes.size());
  for (size_t index = 0; index < order.size(); ++index) {
    const GrownNode& grown = tree.nodes[order[index]];
    Node& node = nodes.emplace_back();
    if (grown.feature < 0) continue;
    const std::vector<double>& thresholds = cuts[grown.feature];
    node.feature = grown.feature;
    node.left = static_cast<int32_t>(order.size());
    node.missing_left = grown.missing_left;
    node.threshold = grown.bin < std::ssize(thresholds) ? thresholds[grown.bin]
                                                        : std::numeric_limits<double>::infinity();
    const double per_gradient = tree.scale.gradient_factor;
    const double gain = grown.gain / per_gradient / per_gradient * tree.scale.hessian_factor;
    node.gain = std::min(gain * units.hessian * units.step * units.step, kLargest);
    order.insert(order.end(), {grown.left, grown.left + 1});
  }

  std::vector<Sums> sums(nodes.size());
  for (size_t index = nodes.size(); index-- > 0;) {
    Node& node = nodes[index];
    const GrownNode& grown = tree.nodes[order[index]];
    sums[index] = node.is_leaf() ? grown.sums : sums[node.left] + sums[node.left + 1];
    node.rows = node.is_leaf() ? grown.rows : nodes[node.left].rows + nodes[node.left + 1].rows;
    node.hessian = std::min(from_wide(sums[index], tree.scale).hessian * units.hessian, kLargest);
    node.value = leaf_value(sums[index], tree.scale, settings);
    if (!std::isfinite(node.value)) {
      refuse("training diverged: a leaf's value overflowed. Lower learning_rate");
    }
  }
  return nodes;
}

}  // namespace hornbeam
