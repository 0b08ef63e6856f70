// What is kept between calls.
#include "cuda/memory.h"

#include "cuda/emulated_card.h"

namespace hornbeam::testing {
namespace {

using Memory = EmulatedCard;
using Bytes = cuda::DeviceArray<uint8_t>;

TEST_F(Memory, ASecondFitAndPredictionAllocateNothing) {
  for (const uint64_t seed : {1, 2}) {
    Problem problem = make_problem({.rows = 200, .classes = 3, .evaluation_sets = 1}, seed);
    problem.params.n_estimators = 2;
    problem.params.max_depth = 2;
    problem.params.max_bin = 8;
    const Fit expected = problem.fit();
    const Table table = problem.sets[0].table();
    problem.params.device = "cuda";
    for (int time = 0; time < 2; ++time) {
      emulator::reset_counters();
      EXPECT_TRUE(fingerprint(problem.fit()) == fingerprint(expected));
      EXPECT_TRUE(predictions(expected.model, table, Scale::kRaw, problem.params) ==
                  predictions(expected.model, table, Scale::kRaw));
    }
    EXPECT_EQ(emulator::counters().allocations, 0U);
  }
}

TEST_F(Memory, TheCacheIsBounded) {
  const cuda::DeviceScope scope(0);
  const auto cached_after = [](int64_t bytes) {
    { const Bytes array(bytes); }
    return static_cast<int64_t>(emulator::counters().live_device_bytes);
  };
  EXPECT_EQ(cached_after(cuda::kLargestCachedBlock + 1), 0);
  for (int64_t i = 0; i < 6; ++i) {
    EXPECT_LE(cached_after(cuda::kLargestCachedBlock - i), cuda::kCachedBytes);
  }
  for (int64_t i = 1; i < cuda::kCachedBlocks; ++i) cached_after(i);
  EXPECT_LE(cached_after(cuda::kCachedBlocks), cuda::kCachedBlocks * cuda::kCachedBlocks);
}

TEST_F(Memory, TheCacheMakesWayWhenTheCardIsFull) {
  emulator::set_device_description({.memory_bytes = 1000});
  const cuda::DeviceScope scope(0);
  for (const int64_t bytes : {600, 700}) EXPECT_NE(Bytes(bytes).data(), nullptr);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_THROW(Bytes(1001), OutOfMemory);
}

TEST(BlockCache, ServesOnlyTheSameKindOnTheSameContext) {
  using enum cuda::Place;
  cuda::BlockCache cache;
  int memory = 0;
  const cuda::BlockKind kind{{0, 1}, kDevice, 4};
  ASSERT_EQ(cache.take(kind), nullptr);
  ASSERT_TRUE(cache.keep({kind, &memory}).empty());
  EXPECT_EQ(cache.take({{0, 1}, kDevice, 3}), nullptr);
  EXPECT_EQ(cache.take({{0, 1}, kPinned, 4}), nullptr);
  EXPECT_EQ(cache.take({{1, 2}, kDevice, 4}), nullptr);
  EXPECT_EQ(cache.take(kind), &memory);

  cache.keep({kind, &memory});
  const cuda::Context after_reset{0, 3};
  EXPECT_EQ(cache.take({after_reset, kDevice, 4}), nullptr);
  EXPECT_TRUE(cache.take_all(after_reset).empty());
}

}  // namespace
}  // namespace hornbeam::testing
