#pragma once

#include "cpu/simd/gradients.h"

namespace hornbeam::cpu::simd {

static void count_buckets(const GradientPair* pairs, int64_t count, BucketCounts& counts) {
  const Uints copies = lane_numbers<Uints>() % BucketCounts::kCopies;
  for (int64_t first = 0; first < count; first += kRowGroup) {
    alignas(64) uint32_t slots[kRowGroup];
    for (int i = 0; i < kRowGroup; i += kLanes) {
      const auto row = load_derivatives<Floats>(pairs + first + i);
      const Uints bucket =
          row.hessian > 0.0F ? gradient_bucket(row.gradient) : splat<Uints>(kGradientBuckets);
      store(slots + i, bucket * BucketCounts::kCopies + copies);
    }
#pragma GCC unroll 8
    for (const uint32_t slot : slots) ++counts.slots[slot];
  }
}

static void thin_rows(GradientPair* pairs, NumberedRows rows, uint64_t key, float cutoff,
                      float share) {
  for (int64_t i = rows.begin; i < rows.end; i += kLanes) {
    const Uints numbers = row_numbers(rows.listed, i, rows.end);
    const auto row = thin(load_derivatives<Floats>(pairs + i), numbers, key, cutoff, share);
    store_pairs(pairs + i, row.gradient, row.hessian);
  }
}

}  // namespace hornbeam::cpu::simd
