// Barriers, shuffles, votes and the order of threads.
#include <algorithm>

#include "harness.h"

namespace hornbeam::emulator {
namespace {

using Collectives = EveryOrderTest;
using Scheduling = EmulatorTest;
INSTANTIATE_IN_EVERY_ORDER(Collectives);

__global__ void record_arrival(int* next, int* arrivals) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  arrivals[atomicAdd(next, 1)] = static_cast<int>(block * blockDim.x + threadIdx.x);
}

TEST_F(Scheduling, OrderIsForwardReverseOrSeeded) {
  constexpr int kCount = 2 * 3 * 4 * 40;
  const auto arrivals = [&](Order order, std::uint64_t seed) {
    set_order(order, seed);
    int* result = allocate(kCount);
    EXPECT_CUDA(run({dim3(2, 3, 4), 40}, record_arrival, zeros(1), result));
    return download(result, kCount);
  };
  std::vector<int> ascending(kCount);
  for (int index = 0; index < kCount; ++index) ascending[index] = index;
  EXPECT_EQ(arrivals(Order::kForward, 0), ascending);
  EXPECT_EQ(arrivals(Order::kReverse, 0), std::vector<int>(ascending.rbegin(), ascending.rend()));

  const std::vector<int> shuffled = arrivals(Order::kRandom, 1);
  EXPECT_EQ(arrivals(Order::kRandom, 1), shuffled);
  EXPECT_NE(arrivals(Order::kRandom, 2), shuffled);
  EXPECT_TRUE(std::is_permutation(shuffled.begin(), shuffled.end(), ascending.begin()));
  EXPECT_FALSE(std::is_sorted(shuffled.begin(), shuffled.begin() + 40));
  EXPECT_FALSE(std::is_sorted(shuffled.begin(), shuffled.end(),
                              [](int a, int b) { return a / 40 < b / 40; }));
}

struct Exchanged {
  int indexed, up, down, crossed;
  long long wide;
  double real;
  unsigned ballot, peers;
  int any, all;
};

__global__ void exchange(Exchanged* results) {
  const int self = static_cast<int>(threadIdx.x);
  Exchanged& result = results[self];
  result.indexed = __shfl_sync(kAllLanes, self, 11, 8);
  result.up = __shfl_up_sync(kAllLanes, self, 3, 16);
  result.down = __shfl_down_sync(kAllLanes, self, 5);
  result.crossed = __shfl_xor_sync(kAllLanes, self, 6);
  result.wide = __shfl_xor_sync(kAllLanes, static_cast<long long>(self) << 40, 1);
  result.real = __shfl_sync(kAllLanes, self + 0.5, warpSize - 1);
  result.ballot = __ballot_sync(kAllLanes, self % 2 == 0 ? 4 : 0);
  result.peers = __match_any_sync(kAllLanes, self / 4);
  result.any = __any_sync(kAllLanes, self == 40);
  result.all = __all_sync(kAllLanes, self != 40);
}

TEST_P(Collectives, WarpOperationsGiveCudasResults) {
  auto* results = allocate<Exchanged>(64);
  EXPECT_CUDA(run({1, 64}, exchange, results));
  int self = 0;
  for (const Exchanged& result : download(results, 64)) {
    EXPECT_EQ(result.indexed, self / 8 * 8 + 3);
    EXPECT_EQ(result.up, self % 16 >= 3 ? self - 3 : self);
    EXPECT_EQ(result.down, self % 32 < 27 ? self + 5 : self);
    EXPECT_EQ(result.crossed, self ^ 6);
    EXPECT_EQ(result.wide, static_cast<long long>(self ^ 1) << 40);
    EXPECT_EQ(result.real, (self | 31) + 0.5);
    EXPECT_EQ(result.ballot, 0x55555555u);
    EXPECT_EQ(result.peers, 0xFu << (self % 32 / 4 * 4));
    EXPECT_EQ(result.any, self >= 32);
    EXPECT_EQ(result.all, self < 32);
    ++self;
  }
}

__global__ void meet_in_halves(unsigned* ballots, int* neighbours) {
  const unsigned half = threadIdx.x < 16 ? 0x0000FFFF : 0xFFFF0000;
  // The upper half reaches the full-warp vote while the lower one is still busy with its own.
  if (threadIdx.x < 16) __syncwarp(half);
  __any_sync(kAllLanes, 1);
  ballots[threadIdx.x] = __ballot_sync(half, 1);
  neighbours[threadIdx.x] = __shfl_down_sync(half, static_cast<int>(threadIdx.x), 1);
}

TEST_P(Collectives, OnlyMaskedLanesMeet) {
  auto* ballots = allocate<unsigned>(32);
  int* neighbours = allocate(32);
  EXPECT_CUDA(run({1, 32}, meet_in_halves, ballots, neighbours));
  EXPECT_EQ(value_at(ballots), 0x0000FFFFu);
  EXPECT_EQ(value_at(ballots + 16), 0xFFFF0000u);
  EXPECT_EQ(value_at(neighbours + 14), 15);
  EXPECT_EQ(value_at(neighbours + 15), kPoisonedInt);
}

__global__ void vote_among_first(unsigned lanes, unsigned mask, bool then_barrier) {
  if (threadIdx.x < lanes) __ballot_sync(mask, 1);
  if (then_barrier) __syncthreads();
}

TEST_P(Collectives, WrongMaskFails) {
  const auto vote = vote_among_first;
  EXPECT_CUDA(run({1, 32}, vote, 8u, 0xFFu, true));
  expect_violation(run({1, 32}, vote, 8u, 0x1FFu, false), cudaErrorLaunchFailure,
                   "names lane 8, which has exited");
  expect_violation(run({1, 32}, vote, 8u, 0x1FFu, true), cudaErrorLaunchFailure,
                   "names lane 8, which waits at the barrier");
  expect_violation(run({1, 8}, vote, 8u, kAllLanes, false), cudaErrorLaunchFailure,
                   "beyond the end of the block");
  expect_violation(run({1, 32}, vote, 8u, 0x7Fu, false), cudaErrorLaunchFailure,
                   "thread 7: wrong mask");
}

__global__ void shuffle_or_vote(unsigned shufflers, int width) {
  if (threadIdx.x < shufflers) {
    __shfl_sync(kAllLanes, 1, 0, width);
  } else {
    __ballot_sync(kAllLanes, 1);
  }
}

TEST_P(Collectives, MismatchedWarpOperationsFail) {
  EXPECT_CUDA(run({1, 32}, shuffle_or_vote, 32u, 32));
  expect_violation(run({1, 32}, shuffle_or_vote, 16u, 32), cudaErrorLaunchFailure, "meets lane");
  expect_violation(run({1, 32}, shuffle_or_vote, 32u, 12), cudaErrorLaunchFailure, "power of two");
}

__global__ void vote_in_block(int* results) {
  const int count = __syncthreads_count(threadIdx.x % 3 == 0);
  const int any = __syncthreads_or(threadIdx.x == 1000) + 2 * __syncthreads_or(0);
  const int all = __syncthreads_and(threadIdx.x != 1000) + 2 * __syncthreads_and(1);
  results[threadIdx.x] = 100 * count + 10 * any + all;
}

TEST_P(Collectives, BarriersCountVotes) {
  int* results = allocate(1024);
  EXPECT_CUDA(run({1, 1024}, vote_in_block, results));
  EXPECT_EQ(download(results, 1024), std::vector<int>(1024, 34212));
}

__global__ void exit_before_barrier(unsigned stayers) {
  if (blockIdx.y == 1 && threadIdx.x >= stayers) return;
  __syncthreads();
}

__global__ void barrier_in_each_branch(unsigned threshold) {
  // NOLINTNEXTLINE(bugprone-branch-clone)
  if (threadIdx.x < threshold) {
    __syncthreads();
  } else {
    __syncthreads();
  }
}

TEST_P(Collectives, DivergentBarrierFails) {
  EXPECT_CUDA(run({dim3(1, 2), 64}, exit_before_barrier, 0u));
  expect_violation(run({dim3(1, 2), 64}, exit_before_barrier, 1u), cudaErrorLaunchFailure,
                   "exit_before_barrier(unsigned int), block (0, 1, 0), thread 0: divergent");
  EXPECT_CUDA(run({1, 64}, barrier_in_each_branch, 64u));
  expect_violation(run({1, 64}, barrier_in_each_branch, 32u), cudaErrorLaunchFailure,
                   "divergent barrier");
}

__global__ void compute_intrinsics(unsigned* results) {
  results[0] = __byte_perm(0x33221100, 0x77665544, 0x7250);
  results[1] = __popc(0xF0) + 100 * __popcll(~0ull);
  results[2] = __ffs(0) + __ffs(8) + 100 * __ffsll(1ll << 40);
  results[3] = __clz(0) + 100 * __clzll(1);
  results[4] = __float_as_uint(__int_as_float(0x3F800000) * 2);
  results[5] = __funnelshift_r(0x33221100, 0x77665544, 8);
  results[6] = __funnelshift_l(0x33221100, 0x77665544, 8);
  atomicInc(results + 7, 2);
  atomicInc(results + 7, 1);
  atomicDec(results + 8, 9);
  atomicMin(reinterpret_cast<int*>(results + 9), -2);
  atomicCAS(results + 10, 1, 5);
  atomicCAS(results + 10, 0, 6);
  atomicMax(results + 11, 0x80000000u);
  atomicSub(results + 11, atomicExch(results + 10, 7));
}

TEST_F(Scheduling, IntrinsicsAndAtomicsGiveCudasResults) {
  auto* results = zeros<unsigned>(12);
  EXPECT_CUDA(run({}, compute_intrinsics, results));
  EXPECT_EQ(download(results, 12),
            (std::vector<unsigned>{0x77225500, 6404, 4104, 6332, 0x40000000, 0x44332211, 0x66554433,
                                   0, 9, 0xFFFFFFFE, 7, 0x7FFFFFFA}));
}

}  // namespace
}  // namespace hornbeam::emulator
