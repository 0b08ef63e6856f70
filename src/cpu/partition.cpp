#include "cpu/partition.h"

#include <algorithm>

namespace hornbeam::cpu {

NodeRows::NodeRows(const Kernels& kernels, const BinnedMatrix& bins, const Shards& shards)
    : bins_(bins), shards_(shards) {
  rows_.reserve(shards.count());
  for (int64_t shard = 0; shard < shards.count(); ++shard) {
    rows_.emplace_back(kernels, shards.largest());
  }
}

void NodeRows::start(const GradientPair* pairs, bool all_active, Workers& workers) {
  workers.run(shards_.count(), [&](int64_t shard, int) {
    rows_[shard].start(bins_, shards_.begin(shard), shards_.size(shard));
    if (!all_active) rows_[shard].keep_rows(pairs, true);
    rows_[shard].list(0);
  });
}

void NodeRows::split(std::span<const GrownNode> nodes, std::span<const int32_t> parents,
                     bool will_search, Workers& workers) {
  constexpr int64_t kRowsWorthSharing = 2048;
  const auto split_shard = [&](int64_t shard, int) {
    ShardRows& own = rows_[shard];
    for (const int32_t parent : parents)
      own.split(parent, nodes[parent].left, nodes[parent], !will_search);
    if (!will_search) return;
    // The child that is smaller here is nearly always the one whose histogram will be built.
    for (const int32_t parent : parents) {
      const int32_t left = nodes[parent].left;
      own.list(own.count(left) <= own.count(left + 1) ? left : left + 1);
    }
  };
  int64_t rows = 0;
  for (size_t i = 0; i < parents.size() && rows < kRowsWorthSharing; ++i) rows += count(parents[i]);
  workers.run_if(rows >= kRowsWorthSharing, shards_.count(), split_shard);
}

void NodeRows::list(std::span<const int32_t> nodes, Workers& workers) {
  const auto lists_all = [&](const ShardRows& own) {
    return std::ranges::all_of(nodes, [&](int32_t node) { return own.is_listed(node); });
  };
  if (std::ranges::all_of(rows_, lists_all)) return;
  workers.run(shards_.count(), [&](int64_t shard, int) {
    for (const int32_t node : nodes) rows_[shard].list(node);
  });
}

int64_t NodeRows::count(int32_t node) const {
  int64_t count = 0;
  for (const ShardRows& own : rows_) count += own.count(node);
  return count;
}

}  // namespace hornbeam::cpu
