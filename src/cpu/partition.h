#pragma once

#include <span>
#include <vector>

#include "backend/training.h"
#include "cpu/kernels.h"
#include "cpu/shards.h"

namespace hornbeam::cpu {

// The training rows of each node of the tree being grown: one ascending range in each shard.
class NodeRows {
 public:
  NodeRows(const Kernels& kernels, const BinnedMatrix& bins, const Shards& shards, int threads);

  // Puts every active row in the root.
  void start(const GradientPair* pairs, bool all_active, Workers& workers);

  // Deals each parent's rows to its children.
  void split(std::span<const GrownNode> nodes, std::span<const int32_t> parents, int64_t rows,
             Workers& workers);

  const Shards& shards() const { return shards_; }
  int64_t count(int32_t node) const;
  std::span<const uint32_t> rows(int32_t node, int64_t shard) const {
    const Range range = ranges_[shard].of_node[node];
    return {rows_.data() + range.begin, rows_.data() + range.end};
  }
  std::span<uint32_t> inactive_rows(int64_t shard) {
    return {rows_.data() + ranges_[shard].of_node[0].end, rows_.data() + shards_.end(shard)};
  }
  uint32_t* spare(int worker) { return spare_[worker].data(); }

 private:
  struct Range {
    uint32_t begin = 0;
    uint32_t end = 0;
  };
  struct alignas(128) ShardRanges {
    std::vector<Range> of_node;
  };

  const Kernels& kernels_;
  const BinnedMatrix& bins_;
  Shards shards_;
  Buffer<uint32_t> rows_;
  Buffer<uint8_t> inactive_;
  std::vector<Buffer<uint32_t>> spare_;
  std::vector<ShardRanges> ranges_;
};

// Reorders ascending rows so that those going left come first, and returns their number.
int64_t partition_rows(const Kernels& kernels, const BinnedMatrix& bins, const GrownNode& node,
                       std::span<uint32_t> rows, uint32_t* spare);

}  // namespace hornbeam::cpu
