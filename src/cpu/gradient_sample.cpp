#include "cpu/gradient_sample.h"

#include <numeric>
#include <vector>

namespace hornbeam::cpu {

void count_by_gradient(const Kernels& kernels, const Shards& shards, const GradientPair* pairs,
                       BucketRows rows, Workers& workers) {
  std::vector<BucketCounts> parts(workers.size());
  workers.run(shards.count(), [&](int64_t shard, int worker) {
    kernels.count_buckets(pairs + shards.begin(shard), round_up(shards.size(shard), kRowGroup),
                          parts[worker]);
  });
  for (const BucketCounts& part : parts) {
    for (size_t bucket = 0; bucket < rows.size(); ++bucket) {
      const uint32_t* copies = part.slots + bucket * BucketCounts::kCopies;
      rows[bucket] = std::accumulate(copies, copies + BucketCounts::kCopies, rows[bucket]);
    }
  }
}

float choose_cutoff(BucketRows rows, float share) {
  std::vector<uint32_t> used;
  for (uint32_t bucket = 0; bucket < rows.size(); ++bucket) {
    if (rows[bucket] > 0) used.push_back(bucket);
  }
  return find_cutoff(std::reduce(rows.begin(), rows.end()), share, [&](float trial) {
    int64_t kept = 0;
    for (const uint32_t bucket : used) kept += rows[bucket] * keep_chance(bucket, trial, share);
    return kept;
  });
}

}  // namespace hornbeam::cpu
