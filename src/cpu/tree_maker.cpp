#include "cpu/tree_maker.h"

#include <array>

#include "cpu/gradient_sample.h"
#include "cpu/gradients.h"

namespace hornbeam::cpu {
namespace {

// From left to right.
void list_leaves(const GrownTree& tree, std::vector<int32_t>& leaves) {
  leaves.clear();
  for (std::vector<int32_t> stack{0}; !stack.empty();) {
    const int32_t index = stack.back();
    stack.pop_back();
    const GrownNode& node = tree.nodes[index];
    if (node.feature >= 0) {
      stack.insert(stack.end(), {node.left + 1, node.left});
    } else {
      leaves.push_back(index);
    }
  }
}

}  // namespace

GrownTree TreeMaker::add_tree(const TreeSettings& settings, const RoundPlan& plan, int output,
                              PhaseTimes& times, Workers& workers) {
  Stopwatch watch;
  rows_.choose_output(output);
  if (!plan.gradient_sample.keeps_all()) sample_rows(plan.gradient_sample, workers);
  const Root root = make_cells(settings, workers);
  times[Phase::kGradients] += watch.lap();

  rows_.plant(workers);
  finder_.start_tree(plan.features[output], root.rules.wide);
  times[Phase::kPartition] += watch.lap();
  const TreeSearch search{root.rules, plan.column_samples[output], problem_.constraints()};
  GrownTree tree{root.scale, root.rules.wide,
                 grower_.grow(search, root.total, settings, times, workers)};
  watch.lap();

  for (const GrownNode& node : tree.nodes) {
    if (node.categorical) mark_children(tree.nodes.data(), node, problem_.feature_rules.data());
  }
  sum_leaves(tree, workers);
  if (takes_step(std::ssize(tree.nodes), settings)) {
    value_leaves(tree, output, settings, workers);
    rows_.add_leaves(tree, workers);
  }
  times[Phase::kLeaves] += watch.lap();
  return tree;
}

void TreeMaker::sample_rows(const GradientSample& sample, Workers& workers) {
  std::array<int64_t, kGradientBuckets> counts{};
  rows_.count_gradients(counts, workers);
  workers.cluster().sum(counts);
  rows_.thin_rows(sample, choose_cutoff(counts, sample.share), workers);
}

TreeMaker::Root TreeMaker::make_cells(const TreeSettings& settings, Workers& workers) {
  const Cluster& cluster = workers.cluster();
  struct Found {
    GradientStats stats;
    Sums total;
  } found;
  const auto combine = [&](auto join) {
    cluster.reduce(std::span(&found, 1), [&](Found& own, const Found& other) {
      join(own.stats, other.stats);
      own.total = own.total + other.total;
    });
  };
  rows_.find_largest(found.stats, workers);
  combine(join_largest);
  rows_.add_sizes(found.stats, workers);
  combine(join_sizes);
  const TreeScale scale = choose_scale(found.stats, settings);
  found.total = rows_.make_narrow(scale, found.stats, workers);
  combine(join_rounding);
  const SplitRules rules = make_split_rules(found.stats, scale, settings);
  if (rules.wide) {
    found.total = rows_.make_wide(scale, rules.count_bits, workers);
    combine([](GradientStats&, const GradientStats&) {});
  }
  return {scale, rules, found.total};
}

void TreeMaker::sum_leaves(GrownTree& tree, Workers& workers) {
  list_leaves(tree, leaves_);
  rows_.sum_leaves(tree, leaves_, workers);
  if (workers.cluster().is_alone()) return;
  std::vector<int64_t> words;
  for (const int32_t leaf : leaves_) {
    const GrownNode& node = tree.nodes[leaf];
    words.insert(words.end(), {node.rows, node.sums.gradient, node.sums.hessian});
  }
  workers.cluster().sum(words);
  for (size_t i = 0; i < leaves_.size(); ++i) {
    GrownNode& node = tree.nodes[leaves_[i]];
    node.rows = words[3 * i];
    node.sums = {words[3 * i + 1], words[3 * i + 2]};
  }
}

void TreeMaker::value_leaves(GrownTree& tree, int output, const TreeSettings& settings,
                             Workers& workers) {
  std::vector<double> steps(problem_.loss.has_quantile_leaves() ? leaves_.size() : 0);
  if (!steps.empty()) finder_.find_quantiles(tree, leaves_, output, settings, steps, workers);
  for (size_t i = 0; i < leaves_.size(); ++i) {
    GrownNode& leaf = tree.nodes[leaves_[i]];
    if (steps.empty()) {
      leaf.value = leaf_value(leaf.sums, tree.scale, settings, leaf.below_run);
    } else if (leaf.rows > 0) {
      leaf.value = value_of_step(steps[i], settings);
    }
  }
  if (!settings.monotone) return;
  spans_.resize(tree.nodes.size());
  keep_monotone(tree.nodes.data(), static_cast<int32_t>(tree.nodes.size()),
                problem_.feature_rules.data(), tree.scale, settings, spans_.data());
}

}  // namespace hornbeam::cpu
