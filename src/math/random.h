// Counter-based random numbers: a draw depends on its key and index alone, never on earlier draws.
#pragma once

#include "math/lanes.h"

namespace hornbeam {

enum class Purpose : uint64_t {
  kBinningSample = 1,
  kRowSample = 2,
  kColumnSample = 3,
  kEncodingFolds = 4,
  kHoldOut = 5,
  kDropout = 6,
  kCalibration = 7,
};

// A bijection in which each input bit reaches every output bit (the SplitMix64 finaliser).
HB_INLINE uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

HB_INLINE uint64_t random_key(uint64_t seed, Purpose purpose, uint64_t occasion) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t stream = scramble(seed + kGoldenRatio) + static_cast<uint64_t>(purpose);
  return scramble(scramble(stream) + occasion * kGoldenRatio);
}

// 32 random bits per lane. Under one key, different indices give different draws.
template <class U>
HB_INLINE U random_bits(uint64_t key, U index) {
  U x = (index ^ static_cast<uint32_t>(key)) * 0x9e3779b1U;
  x = ((x ^ (x >> 16)) + static_cast<uint32_t>(key >> 32)) * 0x85ebca6bU;
  x = (x ^ (x >> 13)) * 0xc2b2ae35U;
  return x ^ (x >> 16);
}

// Keeps each row independently with a fixed probability, which may depend on its target.
struct RowSample {
  uint64_t key = 0;
  uint32_t highest_kept = UINT32_MAX;
  uint32_t highest_kept_positive = highest_kept;  // Of the rows whose target is above zero.

  HB_INLINE bool depends_on_targets() const { return highest_kept_positive != highest_kept; }
  HB_INLINE bool keeps_all() const { return highest_kept == UINT32_MAX && !depends_on_targets(); }

  template <class U>
  HB_INLINE auto keeps(U global_row) const {
    return random_bits(key, global_row) <= highest_kept;
  }

  template <class U, class F>
  HB_INLINE auto keeps(U global_row, F target) const {
    return random_bits(key, global_row) <=
           (target > 0.0F ? U{} + highest_kept_positive : U{} + highest_kept);
  }
};

HB_INLINE uint32_t highest_draw(double share) {
  return convert<uint32_t>(clamped(share * 0x1p32, 0.0, 0x1p32 - 1));
}

HB_INLINE RowSample make_row_sample(uint64_t key, double share) {
  return {key, highest_draw(share)};
}

}  // namespace hornbeam
