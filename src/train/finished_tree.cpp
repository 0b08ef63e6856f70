#include "train/finished_tree.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/limits.h"

namespace hornbeam {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();

void describe_split(Node& node, const GrownNode& grown, const Features& features,
                    std::vector<SmallSet>& sets) {
  const Features::Source& source = features.sources()[grown.feature];
  const std::vector<double>& thresholds = features.cuts()[grown.feature];
  node.feature = source.column;
  node.encoding = source.encoding;
  if (!grown.categorical) {
    node.missing_left = grown.missing_left;
    node.threshold = grown.bin < std::ssize(thresholds) ? thresholds[grown.bin]
                                                        : std::numeric_limits<double>::infinity();
    return;
  }
  const auto missing_code = static_cast<uint32_t>(source.fitted->set_codes);
  node.missing_left = grown.left_codes.has(missing_code);
  node.category_set = static_cast<int32_t>(sets.size());
  SmallSet& set = sets.emplace_back();
  for (uint32_t word = 0; word <= missing_code / 32; ++word) {
    const uint32_t codes = word < missing_code / 32 ? ~0U : (1U << missing_code % 32) - 1;
    set.words[word] = grown.left_codes.words[word] & codes;
  }
  set.put(kMissingCategory, node.missing_left);
}

std::vector<Node> finish_tree(const GrownTree& tree, const Features& features,
                              const TreeSettings& settings, const Units& units,
                              std::vector<SmallSet>& sets) {
  std::vector<int32_t> order{0};
  std::vector<Node> nodes;
  order.reserve(tree.nodes.size());
  nodes.reserve(tree.nodes.size());
  for (size_t index = 0; index < order.size(); ++index) {
    const GrownNode& grown = tree.nodes[order[index]];
    Node& node = nodes.emplace_back();
    if (grown.feature < 0) continue;
    describe_split(node, grown, features, sets);
    node.left = static_cast<int32_t>(order.size());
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
    if (node.is_leaf()) {
      node.value = grown.value;
    } else if (units.quantile_leaves) {
      const double share =
          static_cast<double>(sums[node.left].hessian) / static_cast<double>(sums[index].hessian);
      node.value = share * nodes[node.left].value + (1 - share) * nodes[node.left + 1].value;
    } else {
      node.value = leaf_value(sums[index], tree.scale, settings, grown.below_run);
    }
    if (!std::isfinite(node.value)) {
      refuse("training diverged: a leaf's value overflowed. Lower learning_rate");
    }
  }
  return nodes;
}

}  // namespace

void add_round(Model& model, std::span<const GrownTree> trees, const Features& features,
               const TreeSettings& settings, const Units& units) {
  const int64_t rounds = model.rounds();
  try {
    for (const GrownTree& tree : trees) {
      model.add_tree(finish_tree(tree, features, settings, units, model.category_sets));
    }
    check_limit("the model", model.nodes.size(), "nodes", kMaxNodes);
  } catch (...) {
    model.keep_rounds(rounds);
    throw;
  }
}

}  // namespace hornbeam
