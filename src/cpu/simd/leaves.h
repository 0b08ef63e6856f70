#pragma once

#include "cpu/simd/bitmaps.h"
#include "cpu/simd/gradients.h"

namespace hornbeam::cpu::simd {

static void tag_rows(const uint64_t* bitmap, int64_t words, LeafTag tag, LeafTag* tags) {
#if defined(__AVX512F__)
  const __m512i all = _mm512_set1_epi32(static_cast<int32_t>(tag));
#pragma GCC unroll 4
  for (int64_t first = 0; first < words * kRowGroup; first += kLanes) {
    const auto bits = load<uint16_t>(reinterpret_cast<const char*>(bitmap) + first / 8);
    _mm512_mask_storeu_epi32(tags + first, bits, all);
  }
#else
  // Listing the rows costs less than visiting every tag.
  constexpr int64_t kChunk = 16;
  uint32_t rows[(kChunk + 1) * kRowGroup];
  for (int64_t first = 0; first < words; first += kChunk) {
    const int64_t size = lesser(kChunk, words - first);
    int64_t count = 0;
    for (int64_t i = 0; i < size; ++i) count += __builtin_popcountll(bitmap[first + i]);
    list_rows(bitmap + first, size, count, static_cast<uint32_t>(first * kRowGroup), rows);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) tags[rows[i]] = tag;
  }
#endif
}

static void sum_by_tag(const GradientPair* pairs, const LeafTag* tags, int64_t count,
                       const TreeScale& tree_scale, int copy_bits, Sums* sums) {
  using Cell = VectorType<int64_t, 2>::Type;
  const TreeScale scale = tree_scale;
  const Uints copies = lane_numbers<Uints>() & ((1U << copy_bits) - 1);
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
        store(&offsets[side][i], 2 * ((load<Uints>(tags + first + i) << copy_bits) + copies));
      }
    }
    if (first == 0) continue;
#pragma GCC unroll 8
    for (int i = 0; i < kRowGroup; ++i) {
      int64_t* sum = &sums->gradient + offsets[side ^ 1][i];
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
