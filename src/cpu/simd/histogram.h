#pragma once

#include "cpu/simd/vectors.h"

namespace hornbeam::cpu::simd {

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
HB_INLINE void take_digit(int64_t* joint, const TallyDigit& digit, int64_t* own) {
  const int64_t words = int64_t{digit.place} * kWords;
  take_block<kWords, false>(joint, joint, words, own);
  for (int64_t value = 1; value < digit.radix; ++value) {
    take_block<kWords, true>(joint, joint + value * words, words, own + value * kWords);
  }
  __builtin_memset(joint + words, 0, (digit.radix - 1) * words * sizeof *joint);
}

HB_INLINE int64_t padded_bins(const HistogramFeature& feature) {
  return int64_t{(feature.value_bins + kCellGroup - 1) / kCellGroup} * kCellGroup;
}

// A shared digit's feature has in its usual bin whatever is not in its other bins.
template <int kWords>
HB_INLINE void cumulate_member(const int64_t* digit, const int64_t* total,
                               const HistogramFeature& member, int64_t* histogram) {
  const int64_t* others = digit + int64_t{member.first_value} * kWords;
  for (int64_t word = 0; word < kWords; ++word) {
    int64_t usual = total[word];
    for (int64_t i = 0; i + 1 < member.used_codes; ++i) usual -= others[i * kWords + word];
    int64_t sum = 0;
    int64_t bin = 0;
    for (; bin < member.value_bins; ++bin) {
      const int64_t other = bin > member.usual_code ? bin - 1 : bin;
      sum += bin == member.usual_code ? usual : others[other * kWords + word];
      histogram[bin * kWords + word] = sum;
    }
    for (; bin < padded_bins(member); ++bin) histogram[bin * kWords + word] = sum;
  }
}

template <int kWords>
HB_INLINE void cumulate_digits(const TallyDigit* digits, int32_t count,
                               const HistogramFeature* feature, int64_t* tally, int64_t* spare,
                               int64_t* histogram) {
  for (const TallyDigit* digit = digits; digit != digits + count; ++digit) {
    int64_t* own = tally + int64_t{digit->tally_cell} * kWords;
    if (digit->place > 1) {
      take_digit<kWords>(own, *digit, spare);
      own = spare;
    }
    if (digit->features == 1 && !digit->shared) {
      if (digit->radix > feature->value_bins) {
        __builtin_memset(own + int64_t{feature->value_bins} * kWords, 0, sizeof *own * kWords);
      }
      cumulate_cells<kWords>(own, padded_bins(*feature),
                             histogram + int64_t{feature->histogram_cell} * kWords);
      ++feature;
      continue;
    }
    int64_t total[kWords];
    take_block<kWords, false>(own, own, int64_t{digit->radix} * kWords, total);
    for (const HistogramFeature* end = feature + digit->features; feature != end; ++feature) {
      cumulate_member<kWords>(own, total, *feature,
                              histogram + int64_t{feature->histogram_cell} * kWords);
    }
    __builtin_memset(own, 0, sizeof *own * digit->radix * kWords);
  }
}

static void cumulate(const TallyDigit* digits, int32_t count, const HistogramFeature* features,
                     bool wide, int64_t* tally, int64_t* spare, int64_t* histogram) {
  if (wide) {
    cumulate_digits<2>(digits, count, features, tally, spare, histogram);
  } else {
    cumulate_digits<1>(digits, count, features, tally, spare, histogram);
  }
}

static void add_words(const int64_t* words, int64_t count, int64_t* sums) {
  for (int64_t i = 0; i < count; i += kLongLanes) {
    store(sums + i, load<Longs>(sums + i) + load<Longs>(words + i));
  }
}

}  // namespace hornbeam::cpu::simd
