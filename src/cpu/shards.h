#pragma once

#include <algorithm>
#include <cstdint>

#include "base/buffer.h"
#include "data/dataset.h"

namespace hornbeam::cpu {

// Equal runs of a set's rows. Each pass over rows is one task a shard, so a thread meets the same
// rows in every pass, and the gathers within a shard stay in its caches.
class Shards {
 public:
  Shards(int64_t rows, int threads) : rows_(rows) {
    constexpr int64_t kFewestRows = 1024;
    constexpr int64_t kCachedRows = 200000;
    // Each node has a range in each shard, so their number must not grow with the rows for ever.
    constexpr int64_t kMostShards = 64;
    // A few for each thread let a fast core take over from one that is slow or shared.
    constexpr int64_t kRowsWorthTaking = 8192;
    const int64_t for_balance =
        threads == 1 ? 1 : std::min<int64_t>(4 * threads, rows / kRowsWorthTaking);
    const int64_t for_cache = divide_up(rows, kCachedRows);
    const int64_t wanted =
        round_up(std::min(std::max(for_cache, for_balance), kMostShards), threads);
    const int64_t count = std::max<int64_t>(std::min(rows / kFewestRows, wanted), 1);
    size_ = round_up(std::max<int64_t>(divide_up(rows, count), 1), BinnedMatrix::kRowAlignment);
  }

  int64_t count() const { return divide_up(rows_, size_); }
  int64_t rows() const { return rows_; }
  int64_t largest() const { return size_; }
  int64_t begin(int64_t shard) const { return shard * size_; }
  int64_t end(int64_t shard) const { return std::min(rows_, (shard + 1) * size_); }
  int64_t size(int64_t shard) const { return end(shard) - begin(shard); }

 private:
  int64_t rows_;
  int64_t size_;
};

}  // namespace hornbeam::cpu
