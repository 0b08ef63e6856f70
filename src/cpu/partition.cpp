#include "cpu/partition.h"

#include <algorithm>

namespace hornbeam::cpu {

int64_t partition_rows(const Kernels& kernels, const BinnedMatrix& bins, const GrownNode& node,
                       std::span<uint32_t> rows, uint32_t* spare) {
  const BinTest test =
      make_bin_test(node.bin, node.missing_left, bins.features[node.feature].missing_code());
  return kernels.partition(rows.data(), std::ssize(rows), bins.column(node.feature),
                           bins.code_bytes, test, spare);
}

NodeRows::NodeRows(const Kernels& kernels, const BinnedMatrix& bins, const Shards& shards,
                   int threads)
    : kernels_(kernels), bins_(bins), shards_(shards), rows_(bins.rows), ranges_(shards.count()) {
  // Rows read ahead past the end are only prefetched, but should still be rows.
  std::fill_n(rows_.data() + bins.rows, kBufferSlack / sizeof(uint32_t), 0);
  for (int worker = 0; worker < threads; ++worker) spare_.emplace_back(shards.largest());
}

void NodeRows::start(const GradientPair* pairs, bool all_active, Workers& workers) {
  if (!all_active && inactive_.empty()) inactive_ = Buffer<uint8_t>(bins_.padded_rows);
  workers.run(shards_.count(), [&](int64_t shard, int worker) {
    const auto begin = static_cast<uint32_t>(shards_.begin(shard));
    int64_t count = shards_.size(shard);
    kernels_.number_rows(begin, count, &rows_[begin]);
    if (!all_active) {
      kernels_.mark_inactive(pairs + begin, round_up(count, kGroup), &inactive_[begin]);
      count = kernels_.partition(&rows_[begin], count, inactive_.data(), 1, {}, spare(worker));
    }
    ranges_[shard].of_node.assign(1, {begin, static_cast<uint32_t>(begin + count)});
  });
}

void NodeRows::split(std::span<const GrownNode> nodes, std::span<const int32_t> parents,
                     int64_t rows, Workers& workers) {
  constexpr int64_t kRowsWorthSharing = 1024;
  const auto split_shard = [&](int64_t shard, int worker) {
    std::vector<Range>& ranges = ranges_[shard].of_node;
    ranges.resize(nodes.size());
    for (const int32_t parent : parents) {
      const GrownNode& node = nodes[parent];
      const Range range = ranges[parent];
      const std::span<uint32_t> own(rows_.data() + range.begin, rows_.data() + range.end);
      const auto middle = static_cast<uint32_t>(
          range.begin + partition_rows(kernels_, bins_, node, own, spare(worker)));
      ranges[node.left] = {range.begin, middle};
      ranges[node.left + 1] = {middle, range.end};
    }
  };
  if (rows >= kRowsWorthSharing) return workers.run(shards_.count(), split_shard);
  for (int64_t shard = 0; shard < shards_.count(); ++shard) split_shard(shard, 0);
}

int64_t NodeRows::count(int32_t node) const {
  int64_t count = 0;
  for (const ShardRanges& shard : ranges_) {
    count += shard.of_node[node].end - shard.of_node[node].begin;
  }
  return count;
}

}  // namespace hornbeam::cpu
