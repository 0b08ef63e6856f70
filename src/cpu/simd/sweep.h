#pragma once

#include "cpu/simd/vectors.h"

namespace hornbeam::cpu::simd {

#if defined(__AVX2__)

constexpr int kProbesInPage = kVectorBytes == 64 ? 128 : 16;

HB_INLINE Bytes ranks_in_page(const uint8_t* page, Bytes places) {
#if defined(__AVX512F__)
  const __m512i found = _mm512_permutex2var_epi8(load<__m512i>(page), load<__m512i>(&places),
                                                 load<__m512i>(page + kVectorBytes));
#else
  const __m256i found =
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load<__m128i>(page)), load<__m256i>(&places));
#endif
  return load<Bytes>(&found);
}

HB_INLINE void rank_values(const SweptTrees& trees, const double* values, uint8_t* ranks) {
  constexpr int kParts = kProbesAtOnce / kLongLanes;
  const ProbeThresholds* thresholds = trees.thresholds;
  for (int64_t block = 0; block < trees.blocks; ++block) {
    Doubles own[kParts];
    Longs counts[kParts];
    for (int64_t part = 0; part < kParts; ++part, values += kLongLanes) {
      own[part] = load<Doubles>(values);
      const auto is_present = own[part] <= __builtin_inf();
      counts[part] = is_present ? Longs{} : splat<Longs>(int64_t{kMissingRank});
    }
    for (const auto* end = thresholds + trees.thresholds_in_block[block]; thresholds < end;
         ++thresholds) {
      for (int64_t part = 0; part < kParts; ++part) {
        const auto is_above = own[part] > load<Doubles>(thresholds->values + part * kLongLanes);
        counts[part] = is_above ? counts[part] + 1 : counts[part];
      }
    }
    for (int part = 0; part < kParts; part += 2, ranks += kLanes) {
      store_low_bytes(ranks, load_pairs<Ints>(counts + part).first);
    }
  }
}

HB_INLINE Bytes tested_ranks(const uint8_t* ranks, int64_t page_count, Bytes pages, Bytes places) {
  Bytes found = ranks_in_page(ranks, places);
  for (int64_t page = 1; page < page_count; ++page) {
    pages -= 1;
    found = pages == 0 ? ranks_in_page(ranks + page * kProbesInPage, places) : found;
  }
  return found;
}

static void sweep(const SweptTrees& trees, const double* values, uint8_t* ranks, uint8_t* leaves) {
  rank_values(trees, values, ranks);
  const int64_t pages = (trees.blocks * kProbesAtOnce + kProbesInPage - 1) / kProbesInPage;
  const SweptSplits* splits = trees.splits;
  for (int64_t tree = 0; tree < trees.trees; tree += kVectorBytes) {
    const int64_t first = tree % kSweptTrees;
    const SweptSplits* end = splits + trees.splits_in_group[tree / kSweptTrees];
    Bytes at{};
    Bytes number{};
    for (const SweptSplits* own = splits; own < end; ++own, number += 1) {
      const auto field = [&](const uint8_t* all) { return load<Bytes>(all + first); };
      const Bytes rank =
          tested_ranks(ranks, pages, field(own->page), field(own->place)) + field(own->shift);
      const Bytes child = rank > field(own->limit) ? field(own->right) : field(own->left);
      at = at == number ? child : at;
    }
    store(leaves + tree, at);
    if (first + kVectorBytes == kSweptTrees) splits = end;
  }
}

constexpr Sweeper kSweeper{.sweep = sweep,
                           .trees_in_vector = kVectorBytes,
                           .probes_in_page = kProbesInPage,
                           .thresholds_cost = kVectorBytes == 64 ? 0.55 : 0.7,
                           .splits_cost = kVectorBytes == 64 ? 1.5 : 0.9,
                           .page_cost = 0.4};

#else

constexpr Sweeper kSweeper;

#endif

}  // namespace hornbeam::cpu::simd
