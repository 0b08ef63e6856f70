// Samples an exact number of columns for each tree, then of those for each depth, then for each
// node. Whether one column is in is a function of keys alone, so no list has to be made or stored.
#pragma once

#include "math/random.h"

namespace hornbeam {

// Keeps `kept` of the positions below `count`, and gives each a new position below `kept`.
struct Lottery {
  uint64_t key = 0;
  uint32_t count = 0;
  uint32_t kept = 0;

  // A keyed shuffle of the next power of two, repeated until it lands in range. The last rotation
  // gives every position the very same chance.
  HB_INLINE uint32_t draw(uint32_t position) const {
    if (kept == count) return position;
    const int bits = greater(exponent_of(count - 1), 3);
    const uint32_t mask = (1U << bits) - 1;
    do {
      for (int step = 0; step < 3; ++step) {
        const auto part = static_cast<uint32_t>(key >> (13 * step));
        position = (position * (part >> 7 | 1) + part) & mask;
        position ^= position >> (bits + 1) / 2;
      }
    } while (position >= count);
    position += static_cast<uint32_t>((key >> 32) * count >> 32);
    return position < count ? position : position - count;
  }

 private:
  static HB_INLINE int exponent_of(uint32_t value) {
    return static_cast<int>(bits_as<uint32_t>(static_cast<float>(value)) >> 23) - 126;
  }
};

// One tree's.
struct ColumnSample {
  uint64_t key = 0;
  uint32_t columns = 0;  // Those that vary.
  uint32_t per_tree = 0;
  uint32_t per_level = 0;
  uint32_t per_node = 0;
  bool retires = false;  // See NodeLimits::retired.

  HB_INLINE Lottery of_tree() const { return {key, columns, per_tree}; }
  HB_INLINE Lottery of_level(int32_t depth) const {
    return {scramble(key + 1 + depth), per_tree, per_level};
  }
  HB_INLINE Lottery of_node(uint64_t path) const {
    return {scramble(~key ^ path), per_level, per_node};
  }
  HB_INLINE bool varies_by_node() const { return per_node < per_tree; }
};

}  // namespace hornbeam
