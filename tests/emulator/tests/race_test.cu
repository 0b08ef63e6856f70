// Missing atomics, barriers and fences. Each kernel takes a switch that plants the bug.
#include "harness.h"

namespace hornbeam::emulator {
namespace {

class Races : public EveryOrderTest {
 protected:
  void SetUp() override {
    EveryOrderTest::SetUp();
    SKIP_WITHOUT_ACCESS_CHECKS();
  }

  void expect_race(cudaError_t result) {
    expect_violation(result, cudaErrorLaunchFailure, "race with");
  }

  // Otherwise a read that runs before the write it races with would be reported as uninitialised.
  void restart() override {
    EveryOrderTest::restart();
    set_checks({.uninitialized_reads = false});
  }
};
INSTANTIATE_IN_EVERY_ORDER(Races);

__global__ void count_globally(int* total, bool atomic) {
  if (atomic) {
    atomicAdd(total, 1);
  } else {
    *total += 1;
  }
}

TEST_P(Races, MissingGlobalAtomic) {
  int* total = zeros(1);
  EXPECT_CUDA(run({3, 64}, count_globally, total, true));
  EXPECT_EQ(value_at(total), 192);
  expect_race(run({1, 2}, count_globally, total, false));
  expect_race(run({2, 1}, count_globally, total, false));
}

TEST_P(Races, GoUnnoticedWithChecksOff) {
  set_checks({.accesses = false});
  EXPECT_CUDA(run({2, 2}, count_globally, zeros(1), false));
}

enum class Omit { kNothing, kFirstBarrier, kAtomic, kSecondBarrier, kLastBarrier };

__global__ void build_histograms(int* totals, Omit omit) {
  int* bins = shared_as<int>();
  for (int pass = 0; pass < 2; ++pass) {
    if (threadIdx.x < 8) bins[threadIdx.x] = 0;
    if (omit != Omit::kFirstBarrier) __syncthreads();
    if (omit == Omit::kAtomic) {
      ++bins[threadIdx.x % 8];
    } else {
      atomicAdd(&bins[threadIdx.x % 8], 1);
    }
    if (omit != Omit::kSecondBarrier) __syncthreads();
    if (threadIdx.x >= 56) atomicAdd(&totals[threadIdx.x % 8], bins[threadIdx.x % 8]);
    if (omit != Omit::kLastBarrier) __syncthreads();
  }
}

TEST_P(Races, SharedHistogram) {
  int* totals = zeros(8);
  EXPECT_CUDA(run({3, 64, 32}, build_histograms, totals, Omit::kNothing));
  EXPECT_EQ(download(totals, 8), std::vector<int>(8, 48));
  for (Omit omit : {Omit::kFirstBarrier, Omit::kAtomic, Omit::kSecondBarrier, Omit::kLastBarrier}) {
    expect_race(run({1, 64, 32}, build_histograms, totals, omit));
  }
}

__global__ void overwrite_what_all_read(int* value, int* copies, unsigned writer, bool barrier) {
  copies[blockIdx.x * blockDim.x + threadIdx.x] = *value;
  if (barrier) __syncthreads();
  if (blockIdx.x == 0 && threadIdx.x == writer) *value = 1;
}

TEST_P(Races, WriteAfterManyReads) {
  int* value = zeros(1);
  int* copies = allocate(128);
  for (const unsigned writer : {0u, 63u}) {
    EXPECT_CUDA(run({1, 64}, overwrite_what_all_read, value, copies, writer, true));
    expect_race(run({1, 64}, overwrite_what_all_read, value, copies, writer, false));
    expect_race(run({2, 64}, overwrite_what_all_read, value, copies, writer, true));
  }
}

enum class Meeting { kWholeWarp, kHalves, kChainedHalves, kShuffleOnly };

__global__ void read_partner(int* results, unsigned distance, Meeting meeting) {
  int* slots = shared_as<int>();
  const unsigned lane = threadIdx.x % 32;
  const unsigned half = lane < 16 ? 0x0000FFFF : 0xFFFF0000;
  slots[threadIdx.x] = 1;
  if (meeting == Meeting::kWholeWarp) __syncwarp();
  if (meeting == Meeting::kShuffleOnly) __shfl_sync(kAllLanes, 0, 0);
  if (meeting == Meeting::kHalves || meeting == Meeting::kChainedHalves) __syncwarp(half);
  if (meeting == Meeting::kChainedHalves) {
    if (lane % 16 == 0) __syncwarp(0x00010001);
    __syncwarp(half);
  }
  results[threadIdx.x] = slots[threadIdx.x ^ distance];
}

TEST_P(Races, SyncwarpOrdersItsOwnLanesOnly) {
  int* results = allocate(64);
  const Shape shape{1, 64, 256};
  EXPECT_CUDA(run(shape, read_partner, results, 17u, Meeting::kWholeWarp));
  EXPECT_CUDA(run(shape, read_partner, results, 1u, Meeting::kHalves));
  EXPECT_CUDA(run(shape, read_partner, results, 17u, Meeting::kChainedHalves));
  expect_race(run(shape, read_partner, results, 32u, Meeting::kWholeWarp));
  expect_race(run(shape, read_partner, results, 17u, Meeting::kHalves));
  expect_race(run(shape, read_partner, results, 1u, Meeting::kShuffleOnly));
}

__global__ void write_bytes_read_word(unsigned char* bytes, int* copy, bool barrier) {
  bytes[threadIdx.x] = 1;
  if (barrier) __syncthreads();
  if (threadIdx.x == 0) *copy = *reinterpret_cast<int*>(bytes);
}

TEST_P(Races, NeighbouringBytesAreSeparate) {
  auto* bytes = zeros<unsigned char>(4);
  int* copy = allocate(1);
  EXPECT_CUDA(run({1, 4}, write_bytes_read_word, bytes, copy, true));
  EXPECT_EQ(value_at(copy), 0x01010101);
  expect_race(run({1, 4}, write_bytes_read_word, bytes, copy, false));
}

enum class Publish {
  kFenceThenBarrier,
  kBarrierThenFence,
  kNoFence,
  kBlockFence,
  kFenceTooEarly,
  kNoBarrier,
};

// Returns whether this is the last of `blocks` blocks to arrive at `counter`.
__device__ bool is_last_block(unsigned* counter, unsigned blocks, Publish publish) {
  if (publish == Publish::kFenceThenBarrier || publish == Publish::kNoBarrier) __threadfence();
  if (publish == Publish::kBlockFence) __threadfence_block();
  if (publish != Publish::kNoBarrier) __syncthreads();
  bool last = false;
  if (threadIdx.x == 0) {
    if (publish == Publish::kBarrierThenFence) __threadfence();
    last = atomicInc(counter, blocks - 1) == blocks - 1;
  }
  return __syncthreads_or(last) != 0;
}

__global__ void sum_in_last_block(int* parts, int* total, unsigned* counter, Publish publish) {
  if (publish == Publish::kFenceTooEarly) __threadfence();
  parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  atomicAdd(total, 1);
  if (!is_last_block(counter, gridDim.x, publish)) return;
  int sum = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) {
    sum += __ldcg(&parts[block * blockDim.x + threadIdx.x]);
  }
  parts[threadIdx.x] = sum + *total;
  if (threadIdx.x == 1) *counter = 0;
}

TEST_P(Races, LastBlockDone) {
  const auto sum = [&](int* parts, Publish publish) {
    return run({4, 64}, sum_in_last_block, parts, zeros(1), zeros<unsigned>(1), publish);
  };
  for (const Publish publish : {Publish::kFenceThenBarrier, Publish::kBarrierThenFence}) {
    int* parts = allocate(256);
    EXPECT_CUDA(sum(parts, publish));
    EXPECT_EQ(download(parts, 64), std::vector<int>(64, 260));
  }
  for (const Publish publish :
       {Publish::kNoFence, Publish::kBlockFence, Publish::kFenceTooEarly, Publish::kNoBarrier}) {
    expect_race(sum(allocate(256), publish));
  }
}

__global__ void sum_in_two_levels(int* parts, int* total, unsigned* counters, Publish second) {
  if (threadIdx.x == 1) parts[blockIdx.x] = 1;
  if (!is_last_block(&counters[blockIdx.x / 2], 2, Publish::kFenceThenBarrier)) return;
  if (!is_last_block(&counters[2], 2, second)) return;
  if (threadIdx.x < 4) atomicAdd(total, parts[threadIdx.x]);
}

TEST_P(Races, OrderPassesThroughOtherBlocks) {
  int* total = zeros(1);
  EXPECT_CUDA(run({4, 32}, sum_in_two_levels, allocate(4), total, zeros<unsigned>(3),
                  Publish::kBarrierThenFence));
  EXPECT_EQ(value_at(total), 4);
  expect_race(
      run({4, 32}, sum_in_two_levels, allocate(4), total, zeros<unsigned>(3), Publish::kNoFence));
}

__global__ void read_after_signal(int* value, int* counters, bool same_counter, bool barrier) {
  if (threadIdx.x == 0 && atomicAdd(&counters[0], 1) == 0) {
    *value = 1;
    __threadfence();
    atomicAdd(&counters[1], 1);
    *shared_as<bool>() = false;
  } else if (threadIdx.x == 0) {
    *shared_as<bool>() = true;
  }
  __syncthreads();
  if (!*shared_as<bool>()) return;
  if (threadIdx.x == 0) atomicAdd(&counters[same_counter ? 1 : 2], 1);
  if (barrier) __syncthreads();
  if (threadIdx.x == 1) counters[3] = *value;
}

TEST_P(Races, TheReaderMustFollowTheSameCounter) {
  EXPECT_CUDA(run({2, 2, 1}, read_after_signal, zeros(1), zeros(4), true, true));
  expect_race(run({2, 2, 1}, read_after_signal, zeros(1), zeros(4), false, true));
  expect_race(run({2, 2, 1}, read_after_signal, zeros(1), zeros(4), true, false));
}

// Warps take items from a queue, and whichever finishes the last one adds them all up.
__global__ void drain_queue(int* items, int* counters, bool fence) {
  constexpr int kItems = 10;
  const unsigned lane = threadIdx.x % 32;
  while (true) {
    const int item = __shfl_sync(kAllLanes, lane == 0 ? atomicAdd(&counters[0], 1) : 0, 0);
    if (item >= kItems) return;
    items[item * 32 + lane] = item;
    __syncwarp();
    if (lane != 0) continue;
    if (fence) __threadfence();
    if (atomicAdd(&counters[1], 1) != kItems - 1) continue;
    for (int index = 0; index < kItems * 32; ++index) counters[2] += items[index];
  }
}

TEST_P(Races, WorkQueue) {
  int* counters = zeros(3);
  EXPECT_CUDA(run({2, 128}, drain_queue, allocate(320), counters, true));
  EXPECT_EQ(value_at(counters + 2), 45 * 32);
  // In a fixed order the first warp takes every item, and so has no one to race with.
  if (GetParam() == Order::kRandom) {
    expect_race(run({2, 128}, drain_queue, allocate(320), zeros(3), false));
  }
}

__global__ void write_then_load(int* written, const int* loaded, int* copy) {
  *written = 1;
  *copy = __ldg(loaded);
}

TEST_P(Races, ReadOnlyLoadOfWhatTheLaunchWrites) {
  int* values = zeros(3);
  EXPECT_CUDA(run({}, write_then_load, values, values + 1, values + 2));
  expect_violation(run({}, write_then_load, values, values, values + 2), cudaErrorIllegalAddress,
                   "read-only load");
}

}  // namespace
}  // namespace hornbeam::emulator
