#pragma once

#include "cpu/simd/bitmaps.h"
#include "cpu/simd/gradients.h"

namespace hornbeam::cpu::simd {

constexpr int64_t kPlaneWords = 128;

// Plane b marks the rows whose tag has bit shift + b.
HB_INLINE void add_planes(const uint64_t (*planes)[kPlaneWords], int count, int64_t words,
                          int shift, bool keeps, LeafTag* tags) {
  alignas(64) uint8_t bytes[kPlaneWords * kRowGroup];
  for (int64_t first = 0; first < words * kRowGroup; first += kVectorBytes) {
    Bytes number{};
    for (int plane = count - 1; plane >= 0; --plane) {
      number =
          number + number - byte_mask(reinterpret_cast<const char*>(planes[plane]) + first / 8);
    }
    store(bytes + first, number);
  }
#pragma GCC unroll 4
  for (int64_t first = 0; first < words * kRowGroup; first += kLanes) {
    const Ints own = load_widened(bytes + first) << shift;
    store(tags + first, keeps ? own | load<Ints>(tags + first) : own);
  }
}

// The bitmaps are first joined into one for each bit of the tags, so a row is visited only once.
static void tag_rows(const TaggedBitmap* bitmaps, int64_t count, int64_t words, bool keeps,
                     LeafTag* tags) {
  LeafTag any = 1;
  for (int64_t i = 0; i < count; ++i) any |= bitmaps[i].tag;
  const int bits = 32 - __builtin_clz(any);
  for (int64_t first = 0; first < words; first += kPlaneWords) {
    const int64_t size = lesser(kPlaneWords, words - first);
    alignas(64) uint64_t planes[32][kPlaneWords];
    for (int bit = 0; bit < bits; ++bit) __builtin_memset(planes[bit], 0, size * sizeof(uint64_t));
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t* rows = bitmaps[i].rows + first;
      for (LeafTag rest = bitmaps[i].tag; rest != 0; rest &= rest - 1) {
        uint64_t* plane = planes[__builtin_ctz(rest)];
        for (int64_t word = 0; word < size; ++word) plane[word] |= rows[word];
      }
    }
    for (int shift = 0; shift < bits; shift += 8) {
      add_planes(planes + shift, lesser(8, bits - shift), size, shift, keeps || shift > 0,
                 tags + first * kRowGroup);
    }
  }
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
