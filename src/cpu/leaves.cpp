#include "cpu/leaves.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace hornbeam::cpu {
namespace {

// Tag zero is for padding, and for leaves beyond those that tags can number at once.
constexpr size_t kLeavesAtOnce = std::numeric_limits<LeafTag>::max();
// Rows that took no part in growing the tree go down it in runs of this many.
constexpr int64_t kPassengerRows = 16384;
constexpr size_t kMostSums = 1024;

void tag_leaves(const ShardRows& rows, std::span<const int32_t> leaves, LeafTag* tags) {
  for (size_t i = 0; i < leaves.size(); ++i) rows.tag(leaves[i], static_cast<LeafTag>(i + 1), tags);
}

}  // namespace

Leaves::Leaves(const Kernels& kernels, const TrainingProblem& problem, int threads)
    : kernels_(kernels),
      problem_(problem),
      tags_(problem.training_set().bins.padded_rows),
      scratch_(threads) {}

void Leaves::settle(GrownTree& tree, const NodeRows& rows, const GradientPair* pairs,
                    const TreeSettings& settings, std::span<double* const> scores,
                    Workers& workers) {
  find_nodes(tree);
  const Shards& shards = rows.shards();
  for (size_t first = 0; first < leaves_.size(); first += kLeavesAtOnce) {
    const auto leaves =
        std::span(leaves_).subspan(first, std::min(kLeavesAtOnce, leaves_.size() - first));
    sum_leaves(tree, leaves, rows, pairs, workers);
    values_.assign(1, -0.0);  // The one number whose addition changes no bit.
    for (const int32_t leaf : leaves) {
      values_.push_back(leaf_value(tree.nodes[leaf].sums, tree.scale, settings));
    }
    workers.run(shards.count(), [&](int64_t shard, int) {
      const int64_t begin = shards.begin(shard);
      kernels_.add_by_tag(values_.data(), &tags_[begin], shards.size(shard), scores[0] + begin);
    });
    for (size_t set = 1; set < scores.size(); ++set) {
      add_to_evaluation_set(tree, leaves, problem_.sets[set].bins, scores[set], workers);
    }
  }
}

void Leaves::find_nodes(const GrownTree& tree) {
  splits_.clear();
  leaves_.clear();
  const auto add = [&](int32_t node) {
    (tree.nodes[node].feature < 0 ? leaves_ : splits_).push_back(node);
  };
  add(0);
  for (size_t next = 0; next < splits_.size(); ++next) {
    const int32_t left = tree.nodes[splits_[next]].left;
    add(left);
    add(left + 1);
  }
}

void Leaves::sum_leaves(GrownTree& tree, std::span<const int32_t> leaves, const NodeRows& rows,
                        const GradientPair* pairs, Workers& workers) {
  const Shards& shards = rows.shards();
  const int copy_bits =
      std::min(3, static_cast<int>(std::bit_width(kMostSums / 2 / leaves.size())));
  workers.run(shards.count(), [&](int64_t shard, int worker) {
    const int64_t begin = shards.begin(shard);
    const int64_t end = shards.end(shard);
    const int64_t padded = round_up(end - begin, kRowGroup);
    std::fill_n(&tags_[begin], padded, 0);
    tag_leaves(rows.shard(shard), leaves, &tags_[begin]);
    const bool all_active = rows.shard(shard).count(0) == end - begin;
    for (int64_t first = begin; !all_active && first < end; first += kPassengerRows) {
      ShardRows& inactive = passengers(worker);
      inactive.start(problem_.training_set().bins, first, std::min(kPassengerRows, end - first));
      inactive.keep_rows(pairs, false);
      route(tree, inactive);
      tag_leaves(inactive, leaves, &tags_[first]);
    }
    std::vector<Sums>& sums = scratch_[worker].sums;
    sums.resize((leaves.size() + 1) << copy_bits);
    kernels_.sum_by_tag(pairs + begin, &tags_[begin], padded, tree.scale, copy_bits, sums.data());
  });
  for (Scratch& scratch : scratch_) {
    for (size_t i = size_t{1} << copy_bits; i < scratch.sums.size(); ++i) {
      Sums& leaf = tree.nodes[leaves[(i >> copy_bits) - 1]].sums;
      leaf = leaf + scratch.sums[i];
    }
    scratch.sums.clear();
  }
  for (const int32_t leaf : leaves) tree.nodes[leaf].rows = rows.count(leaf);
}

void Leaves::add_to_evaluation_set(const GrownTree& tree, std::span<const int32_t> leaves,
                                   const BinnedMatrix& bins, double* scores, Workers& workers) {
  const Shards shards(bins.rows, workers.size());
  workers.run(shards.count(), [&](int64_t shard, int worker) {
    ShardRows& rows = passengers(worker);
    LeafTag* tags = scratch_[worker].tags.data();
    for (int64_t first = shards.begin(shard); first < shards.end(shard); first += kPassengerRows) {
      const int64_t size = std::min(kPassengerRows, shards.end(shard) - first);
      rows.start(bins, first, size);
      route(tree, rows);
      std::fill_n(tags, round_up(size, kRowGroup), 0);
      tag_leaves(rows, leaves, tags);
      kernels_.add_by_tag(values_.data(), tags, size, scores + first);
    }
  });
}

ShardRows& Leaves::passengers(int worker) {
  Scratch& scratch = scratch_[worker];
  if (!scratch.passengers) {
    scratch.tags = Buffer<LeafTag>(kPassengerRows);
    scratch.passengers.emplace(kernels_, kPassengerRows);
  }
  return *scratch.passengers;
}

void Leaves::route(const GrownTree& tree, ShardRows& rows) const {
  for (const int32_t parent : splits_) {
    const GrownNode& node = tree.nodes[parent];
    rows.split(parent, node,
               tree.nodes[node.left].feature < 0 && tree.nodes[node.left + 1].feature < 0);
  }
}

}  // namespace hornbeam::cpu
