// What the searches that give each feature a warp have in common. They keep Sums in either width.
#pragma once

#include "cuda/block.cuh"
#include "math/split.h"

namespace hornbeam::cuda {

HB_DEVICE Sums sums_of_lane(const Sums& own, int lane) {
  return {__shfl_sync(kWholeWarp, own.gradient, lane), __shfl_sync(kWholeWarp, own.hessian, lane)};
}

// The lane with the best split.
HB_DEVICE int best_lane(Split own, ScanOrder order) {
  own.order = order;
  Split best = own;
#pragma unroll
  for (int distance = kWarpThreads / 2; distance > 0; distance /= 2) {
    Split other;
    other.order = order;
    other.score = __shfl_xor_sync(kWholeWarp, best.score, distance);
    other.feature = __shfl_xor_sync(kWholeWarp, best.feature, distance);
    other.bin = __shfl_xor_sync(kWholeWarp, best.bin, distance);
    other.missing_left = __shfl_xor_sync(kWholeWarp, best.missing_left ? 1 : 0, distance) != 0;
    if (is_better(other, best)) best = other;
  }
  return __ffs(static_cast<int>(__ballot_sync(kWholeWarp, !is_better(best, own)))) - 1;
}

}  // namespace hornbeam::cuda
