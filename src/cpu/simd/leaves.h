#pragma once

#include "cpu/simd/gradients.h"

namespace hornbeam::cpu::simd {

static void tag_rows(const uint64_t* bitmap, int64_t words, LeafTag tag, LeafTag* tags) {
#if defined(__AVX512F__)
  const __m512i all = _mm512_set1_epi16(static_cast<int16_t>(tag));
  for (int64_t half = 0; half < 2 * words; ++half) {
    const auto bits = load<uint32_t>(reinterpret_cast<const char*>(bitmap) + 4 * half);
    _mm512_mask_storeu_epi16(tags + 32 * half, bits, all);
  }
#else
  using Tags = Vector<LeafTag>;
  const Tags lane_bits = splat<Tags>(1) << lane_numbers<Tags>();
  for (int64_t word = 0; word < words; ++word) {
    for (int i = 0; i < kRowGroup; i += kLanesOf<Tags>) {
      LeafTag* own = tags + word * kRowGroup + i;
      const Tags chosen = splat<Tags>(static_cast<LeafTag>(bitmap[word] >> i)) & lane_bits;
      store(own, chosen == 0 ? load<Tags>(own) : splat<Tags>(tag));
    }
  }
#endif
}

static void sum_by_tag(const GradientPair* pairs, const LeafTag* tags, int64_t count,
                       const TreeScale& tree_scale, int copy_bits, Sums* sums) {
  using Cell = VectorType<int64_t, 2>::Type;
  const TreeScale scale = tree_scale;
  const Ints copies = lane_numbers<Ints>() & ((1 << copy_bits) - 1);
  // Converting one group ahead keeps the additions from waiting on it.
  alignas(64) Cell cells[2][kRowGroup];
  alignas(64) uint32_t offsets[2][kRowGroup];
  for (int64_t first = 0, side = 0; first <= count; first += kRowGroup, side ^= 1) {
    if (first < count) {
      for (int i = 0; i < kRowGroup; i += kLongLanes) {
        const auto wide = to_wide(load_derivatives<HalfFloats>(pairs + first + i), scale, 0);
        store_pairs(&cells[side][i], wide.gradient, wide.hessian);
      }
      for (int i = 0; i < kRowGroup; i += kLanes) {
        const Ints index = (load_widened(tags + first + i) << copy_bits) + copies;
        store(&offsets[side][i], index * static_cast<int32_t>(sizeof(Cell)));
      }
    }
    if (first == 0) continue;
#pragma GCC unroll 8
    for (int i = 0; i < kRowGroup; ++i) {
      char* sum = reinterpret_cast<char*>(sums) + offsets[side ^ 1][i];
      store(sum, load<Cell>(sum) + cells[side ^ 1][i]);
    }
  }
}

// Rounds `count` up to an even number.
template <class Index>
HB_INLINE void add_looked_up(const double* values, const Index* indices, int64_t count,
                             double* scores) {
  using Two = VectorType<double, 2>::Type;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i += 2) {
    store(scores + i, load<Two>(scores + i) + Two{values[indices[i]], values[indices[i + 1]]});
  }
}

static void add_by_tag(const double* values, const LeafTag* tags, int64_t count, double* scores) {
  add_looked_up(values, tags, count, scores);
}

}  // namespace hornbeam::cpu::simd
