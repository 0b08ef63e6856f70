// Order statistics over all of a cluster's rows, from integer sums alone.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/cluster.h"

namespace hornbeam {

inline constexpr int kKeyDigitBits = 8;
inline constexpr size_t kKeyDigits = size_t{1} << kKeyDigitBits;

// Whether two keys agree above the digit at `shift`.
inline bool agree_above(uint64_t key, uint64_t other, int shift) {
  return (key ^ other) >> shift < kKeyDigits;
}

inline size_t digit_at(uint64_t key, int shift) { return (key >> shift) % kKeyDigits; }

// For each search, the least key up to which its items weigh goal(search, key), a digit at a time.
// weigh(keys, shift, weights) adds up this member's items that agree_above `shift` with their
// search's key so far: by search, then by digit.
template <class Goal, class Weigh>
std::vector<uint64_t> select_keys(size_t searches, int key_bits, const Cluster& cluster, Goal goal,
                                  Weigh weigh) {
  std::vector<uint64_t> keys(searches);
  std::vector<int64_t> below(searches);
  std::vector<int64_t> weights;
  for (int shift = key_bits - kKeyDigitBits; shift >= 0; shift -= kKeyDigitBits) {
    weights.assign(searches * kKeyDigits, 0);
    weigh(std::span<const uint64_t>(keys), shift, std::span(weights));
    cluster.sum(weights);
    for (size_t search = 0; search < searches; ++search) {
      for (const int64_t weight : std::span(weights).subspan(search * kKeyDigits, kKeyDigits - 1)) {
        if (below[search] + weight >= goal(search, keys[search])) break;
        below[search] += weight;
        keys[search] += uint64_t{1} << shift;
      }
    }
  }
  return keys;
}

}  // namespace hornbeam
