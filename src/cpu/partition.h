#pragma once

#include <span>
#include <vector>

#include "cpu/shard_rows.h"
#include "cpu/shards.h"

namespace hornbeam::cpu {

// The active training rows of each node of the tree being grown, shard by shard.
class NodeRows {
 public:
  NodeRows(const Kernels& kernels, const BinnedMatrix& bins, const Shards& shards);

  void start(const GradientPair* pairs, bool all_active, Workers& workers);

  // Deals each parent's rows to its children.
  void split(std::span<const GrownNode> nodes, std::span<const int32_t> parents, bool will_search,
             Workers& workers);

  // Makes sure that every shard lists these nodes, until the next split.
  void list(std::span<const int32_t> nodes, Workers& workers);

  const Shards& shards() const { return shards_; }
  const ShardRows& shard(int64_t index) const { return rows_[index]; }
  int64_t count(int32_t node) const;

 private:
  const BinnedMatrix& bins_;
  Shards shards_;
  std::vector<ShardRows> rows_;
};

}  // namespace hornbeam::cpu
