#pragma once

#include "cpu/simd/vectors.h"

namespace hornbeam::cpu::simd {

template <class Places>
HB_INLINE Places plus_one_where(Places mask, Places counts) {
  if constexpr (kVectorBytes == 64) return mask ? counts + 1 : counts;
  return counts - mask;
}

// For each lane, how many of the keys pass. Separate counts keep additions from waiting in line.
template <class Key, class Test>
HB_INLINE auto count_passing(const Key* keys, const Key* end, Test passes) {
  decltype(passes(*keys)) counts[4] = {};
  for (; end - keys >= 4; keys += 4) {
    for (int i = 0; i < 4; ++i) counts[i] = plus_one_where(passes(keys[i]), counts[i]);
  }
  for (; keys < end; ++keys) counts[0] = plus_one_where(passes(*keys), counts[0]);
  return (counts[0] + counts[1]) + (counts[2] + counts[3]);
}

// Lists the indices of a few keys in ascending order, ties by index. Counting the keys below each
// has no branch to mispredict. `keys` is padded to whole vectors.
template <class Key>
HB_INLINE void order_by_counting(const Key* keys, int32_t count, int32_t* order) {
  using V = Vector<Key>;
  using Places = decltype(V{} < V{});
  for (int32_t first = 0; first < count; first += kLanesOf<V>) {
    const int32_t end = lesser(first + kLanesOf<V>, count);
    const V own = load<V>(keys + first);
    Places places = count_passing(keys, keys + first, [&](Key key) { return key <= own; }) +
                    count_passing(keys + first, keys + count, [&](Key key) { return key < own; });
    for (int32_t i = first; i < end; ++i) {
      places = plus_one_where((keys[i] == own) & (lane_numbers<Places>() > i - first), places);
    }
    for (int32_t i = first; i < end; ++i) order[places[i - first]] = i;
  }
}

static void order_keys(const int64_t* keys, int32_t count, int32_t* order) {
  order_by_counting(keys, count, order);
}

}  // namespace hornbeam::cpu::simd
