#pragma once

#include "cpu/simd/vectors.h"

namespace hornbeam::cpu::simd {

// Adds each lane to those a multiple of kDistance above it.
template <int kDistance>
HB_INLINE Longs running_sums(Longs words) {
  if constexpr (kDistance >= kLongLanes) {
    return words;
  } else {
    const Longs shifted =
        shuffled(Longs{}, words, [](int lane) { return lane + kLongLanes - kDistance; });
    return running_sums<2 * kDistance>(words + shifted);
  }
}

template <int kWords>
HB_INLINE void cumulate_cells(int64_t* tally, int64_t cells, int64_t* histogram) {
  Longs carry{};
#pragma GCC unroll 2
  for (int64_t i = 0; i < cells * kWords; i += kLongLanes) {
    const Longs sums = running_sums<kWords>(load<Longs>(tally + i));
    store(tally + i, Longs{});
    store(histogram + i, sums + carry);
    carry += shuffled(sums, sums, [](int lane) { return kLongLanes - kWords + lane % kWords; });
  }
}

// Sums a block of the tally into one cell and, unless it is the first, folds it onto the first.
template <int kWords, bool kFold>
HB_INLINE void take_block(int64_t* first, int64_t* block, int64_t words, int64_t* cell) {
  Longs sums{};
  for (int64_t i = 0; i < words; i += kLongLanes) {
    const Longs all = load<Longs>(block + i);
    const Longs own = lane_numbers<Longs>() < words - i ? all : Longs{};
    sums += own;
    if constexpr (kFold) store(first + i, load<Longs>(first + i) + own);
  }
  const Longs totals = running_sums<kWords>(sums);
  for (int word = 0; word < kWords; ++word) cell[word] = totals[kLongLanes - kWords + word];
}

// Splits the most significant digit off a joint tally, leaving the tally of the other digits.
template <int kWords>
HB_INLINE void take_digit(int64_t* joint, const HistogramFeature& digit, int64_t* own) {
  const int64_t words = int64_t{digit.place} * kWords;
  take_block<kWords, false>(joint, joint, words, own);
  for (int64_t value = 1; value < digit.radix; ++value) {
    take_block<kWords, true>(joint, joint + value * words, words, own + value * kWords);
  }
  __builtin_memset(joint + words, 0, (digit.radix - 1) * words * sizeof *joint);
}

template <int kWords>
HB_INLINE void cumulate_features(const HistogramFeature* features, int32_t count, int64_t* tally,
                                 int64_t* spare, int64_t* histogram) {
  for (const HistogramFeature* entry = features; entry != features + count; ++entry) {
    int64_t* own = tally + int64_t{entry->tally_cell} * kWords;
    if (entry->place > 1) {
      take_digit<kWords>(own, *entry, spare);
      own = spare;
    }
    if (entry->feature < 0) {
      __builtin_memset(own, 0, sizeof *own * entry->radix * kWords);
      continue;
    }
    if (entry->radix > entry->value_bins) {
      __builtin_memset(own + int64_t{entry->value_bins} * kWords, 0, sizeof *own * kWords);
    }
    cumulate_cells<kWords>(own,
                           int64_t{(entry->value_bins + kCellGroup - 1) / kCellGroup} * kCellGroup,
                           histogram + int64_t{entry->histogram_cell} * kWords);
  }
}

static void cumulate(const HistogramFeature* features, int32_t count, bool wide, int64_t* tally,
                     int64_t* spare, int64_t* histogram) {
  if (wide) {
    cumulate_features<2>(features, count, tally, spare, histogram);
  } else {
    cumulate_features<1>(features, count, tally, spare, histogram);
  }
}

static void add_words(const int64_t* words, int64_t count, int64_t* sums) {
  for (int64_t i = 0; i < count; i += kLongLanes) {
    store(sums + i, load<Longs>(sums + i) + load<Longs>(words + i));
  }
}

}  // namespace hornbeam::cpu::simd
