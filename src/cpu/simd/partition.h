#pragma once

#include "cpu/simd/bitmaps.h"

namespace hornbeam::cpu::simd {

// Plain loads: gather instructions are slower on AMD processors, and on Intel's with the Downfall
// microcode. The empty asm keeps the compiler from assembling vectors lane by lane.
template <class Code>
HB_INLINE void gather(const uint32_t* rows, int64_t count, const Code* column, Code* codes) {
#pragma GCC unroll 8
  for (int64_t i = 0; i < count; ++i) {
    uint32_t code = column[rows[i]];
    asm("" : "+r"(code));
    codes[i] = static_cast<Code>(code);
  }
}

#if defined(__AVX512F__)
HB_INLINE void store_chosen(uint32_t* target, Uints rows, uint32_t chosen) {
  // Compressing straight into memory is very slow on Zen 4.
  const auto lanes = load<__m512i>(&rows);
  store(target, _mm512_mask_compress_epi32(lanes, static_cast<__mmask16>(chosen), lanes));
}
#elif defined(__AVX2__)
HB_INLINE void store_chosen(uint32_t* target, Uints rows, uint32_t chosen) {
  const Ints order = load_widened(kChosenLanes.lanes[chosen & 0xff]);
  store(target, _mm256_permutevar8x32_epi32(load<__m256i>(&rows), load<__m256i>(&order)));
}
#endif

struct Sides {
  uint32_t* left;
  uint32_t* right;
};

// Whole vectors are stored, but the left side never passes the rows that have been read.
template <class Code, class Test>
HB_INLINE Sides deal_rows(const uint32_t* rows, const Code* codes, int64_t count, const Test& test,
                          Sides sides) {
  int64_t i = 0;
#if defined(__AVX2__)
  for (; i + kLanes <= count; i += kLanes) {
    const auto batch = load<Uints>(rows + i);
    const uint32_t goes_left = mask_bits(test.goes_left(load_widened(codes + i)));
    const int left_count = __builtin_popcount(goes_left);
    store_chosen(sides.left, batch, goes_left);
    store_chosen(sides.right, batch, ~goes_left);
    sides.left += left_count;
    sides.right += kLanes - left_count;
  }
#endif
  for (; i < count; ++i) {
    const uint32_t row = rows[i];
    const int goes_left = test.goes_left(int32_t{codes[i]});
    *sides.left = row;
    *sides.right = row;
    sides.left += goes_left;
    sides.right += 1 - goes_left;
  }
  return sides;
}

template <class Code, class Test>
HB_INLINE int64_t partition_codes(uint32_t* rows, int64_t count, const Code* column,
                                  const Test test, uint32_t* spare) {
  constexpr int64_t kChunk = 512;
  Sides sides{rows, spare};
  for (int64_t first = 0; first < count; first += kChunk) {
    alignas(64) Code codes[kChunk];
    const int64_t size = lesser(kChunk, count - first);
    gather(rows + first, size, column, codes);
    sides = deal_rows(rows + first, codes, size, test, sides);
  }
  __builtin_memcpy(sides.left, spare, (sides.right - spare) * sizeof *spare);
  return sides.left - rows;
}

static int64_t split_list(uint32_t* rows, int64_t count, const uint8_t* column, int code_bytes,
                          const CodeTest& test, uint32_t* spare) {
  return with_test(column, code_bytes, test, [&](const auto* own, const auto& own_test) {
    return partition_codes(rows, count, own, own_test, spare);
  });
}

}  // namespace hornbeam::cpu::simd
