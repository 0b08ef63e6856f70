#pragma once

#include "cpu/simd/set_test.h"

namespace hornbeam::cpu::simd {

constexpr int64_t kBitmapSparseness = kVectorBytes == 64 ? 48 : kVectorBytes == 32 ? 24 : 12;

template <class Code, class Test>
HB_INLINE uint64_t left_bits(const Code* codes, const Test& test) {
  uint64_t bits = 0;
  if constexpr (sizeof(Code) == 1) {
    for (int i = 0; i < kRowGroup; i += kVectorBytes) {
      bits |= mask_bits(test.goes_left(load<Bytes>(codes + i))) << i;
    }
  } else {
    for (int i = 0; i < kRowGroup; i += kLanes) {
      bits |= uint64_t{mask_bits(test.goes_left(load_widened(codes + i)))} << i;
    }
  }
  return bits;
}

template <class Code, class Test>
HB_INLINE int64_t split_words(uint64_t* bitmap, int64_t words, const Code* codes, const Test test,
                              uint64_t* right) {
  int64_t count = 0;
#pragma GCC unroll 2
  for (int64_t word = 0; word < words; ++word) {
    const uint64_t rows = bitmap[word];
    const uint64_t left = rows & left_bits(codes + word * kRowGroup, test);
    bitmap[word] = left;
    right[word] = rows ^ left;
    count += __builtin_popcountll(rows ^ left);
  }
  return count;
}

static int64_t split_bitmap(uint64_t* bitmap, int64_t words, const uint8_t* codes, int code_bytes,
                            const CodeTest& test, uint64_t* right) {
  return with_test(codes, code_bytes, test, [&](const auto* own, const auto& own_test) {
    return split_words(bitmap, words, own, own_test, right);
  });
}

// Each word writes a fixed number of entries, so that its count rarely decides a branch.
template <int kAtOnce>
HB_INLINE void list_words(const uint64_t* bitmap, int64_t words, uint32_t first_row,
                          uint32_t* rows) {
  for (int64_t word = 0; word < words; ++word, first_row += kRowGroup) {
    uint64_t bits = bitmap[word];
    uint32_t* next = rows;
    rows += __builtin_popcountll(bits);
#if defined(__AVX512F__)
    const auto all = lane_numbers<Bytes>();
    __m512i chosen = _mm512_mask_compress_epi8(load<__m512i>(&all), bits, load<__m512i>(&all));
    do {
      for (int i = 0; i < kAtOnce; i += kLanes, next += kLanes) {
        store(next, load_widened(reinterpret_cast<const uint8_t*>(&chosen)) +
                        static_cast<int32_t>(first_row));
        chosen = _mm512_maskz_alignr_epi32(0xffff, chosen, chosen, 4);
      }
    } while (next < rows);
#else
    do {
      for (int i = 0; i < kAtOnce; ++i, bits &= bits - 1) {
        uint32_t row = first_row + __builtin_ctzll(bits | uint64_t{1} << 63);
        asm("" : "+r"(row));
        *next++ = row;
      }
    } while (next < rows);
#endif
  }
}

#if defined(__AVX2__) && !defined(__AVX512F__)
// For each mask, the numbers of its set lanes.
struct ChosenLanes {
  uint8_t lanes[256][8] = {};

  constexpr ChosenLanes() {
    for (int mask = 0; mask < 256; ++mask) {
      for (int lane = 0, count = 0; lane < 8; ++lane) {
        if ((mask >> lane & 1) != 0) lanes[mask][count++] = static_cast<uint8_t>(lane);
      }
    }
  }
};
constexpr ChosenLanes kChosenLanes;

HB_INLINE void list_bytes(const uint8_t* bitmap, int64_t words, uint32_t first_row,
                          uint32_t* rows) {
  Ints first = splat<Ints>(static_cast<int32_t>(first_row));
#pragma GCC unroll 8
  for (int64_t i = 0; i < 8 * words; ++i, first += kLanes) {
    const uint8_t bits = bitmap[i];
    store(rows, load_widened(kChosenLanes.lanes[bits]) + first);
    rows += __builtin_popcount(bits);
  }
}
#endif

static void list_rows(const uint64_t* bitmap, int64_t words, int64_t count, uint32_t first_row,
                      uint32_t* rows) {
  constexpr int kFew = kVectorBytes == 64 ? 16 : 4;
  if (8 * count < 5 * kFew * words) return list_words<kFew>(bitmap, words, first_row, rows);
  if (8 * count < 11 * kFew * words) return list_words<2 * kFew>(bitmap, words, first_row, rows);
#if defined(__AVX2__) && !defined(__AVX512F__)
  list_bytes(reinterpret_cast<const uint8_t*>(bitmap), words, first_row, rows);
#else
  list_words<4 * kFew>(bitmap, words, first_row, rows);
#endif
}

}  // namespace hornbeam::cpu::simd
