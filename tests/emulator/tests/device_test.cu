// Launch limits, device descriptions and injected failures.
#include <cstdlib>

#include "harness.h"

namespace hornbeam::emulator {
namespace {

using Device = EmulatorTest;
using DeviceDeathTest = EmulatorTest;

__global__ void do_nothing() {}

template <int kWarps>
__global__ void __launch_bounds__(kWarps * 32) do_nothing_within() {}

TEST_F(Device, LaunchShapesAreLimited) {
  EXPECT_CUDA(run({1, 1024}, do_nothing));
  EXPECT_CUDA(run({dim3(1, 65535), 1}, do_nothing));
  expect_violation(run({1, 1025}, do_nothing), cudaErrorInvalidConfiguration,
                   "do_nothing(): block size is 1025");
  expect_violation(run({0, 1}, do_nothing), cudaErrorInvalidConfiguration, "grid width is 0");
  expect_violation(run({dim3(1, 65536), 1}, do_nothing), cudaErrorInvalidConfiguration, "height");
  expect_violation(run({dim3(1, 1, 65536), 1}, do_nothing), cudaErrorInvalidConfiguration, "depth");
}

TEST_F(Device, LaunchBoundsAreEnforced) {
  EXPECT_CUDA(run({1, 256}, do_nothing_within<8>));
  EXPECT_CUDA(run({1, 512}, do_nothing_within<16>));
  expect_violation(run({1, 257}, do_nothing_within<8>), cudaErrorInvalidValue, "__launch_bounds__");
}

TEST_F(Device, LargeSharedMemoryNeedsOptingIn) {
  const auto kernel = do_nothing_within<4>;
  const auto attribute = cudaFuncAttributeMaxDynamicSharedMemorySize;
  EXPECT_CUDA(run({1, 1, 48 << 10}, kernel));
  expect_violation(run({1, 1, (48 << 10) + 1}, kernel), cudaErrorInvalidValue, "shared memory");
  expect_violation(cudaFuncSetAttribute(kernel, attribute, (64 << 10) + 1), cudaErrorInvalidValue,
                   "more shared memory");
  EXPECT_CUDA(cudaFuncSetAttribute(kernel, attribute, 64 << 10));
  EXPECT_CUDA(run({1, 1, 64 << 10}, kernel));
  EXPECT_CUDA(cudaFuncSetAttribute(kernel, attribute, 48 << 10));
}

TEST_F(Device, OccupancyFollowsThreadsAndSharedMemory) {
  const auto occupancy = [](int threads, std::size_t shared_bytes) {
    int blocks = -1;
    EXPECT_CUDA(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, do_nothing, threads, shared_bytes));
    return blocks;
  };
  EXPECT_EQ(occupancy(256, 0), 4);
  EXPECT_EQ(occupancy(256, 20 << 10), 3);
  EXPECT_EQ(occupancy(256, 60 << 10), 0);
}

TEST_F(Device, MissingDriversAndCardsDiffer) {
  int count = -1;
  int version = -1;
  set_device_description({.driver = Driver::kMissing});
  EXPECT_EQ(cudaGetDeviceCount(&count), cudaErrorInsufficientDriver);
  EXPECT_CUDA(cudaDriverGetVersion(&version));
  EXPECT_EQ(version, 0);
  set_device_description({.driver = Driver::kTooOld});
  EXPECT_EQ(cudaGetDeviceCount(&count), cudaErrorInsufficientDriver);
  EXPECT_CUDA(cudaDriverGetVersion(&version));
  EXPECT_TRUE(version > 0 && version < CUDART_VERSION);
  set_device_description({.count = 0});
  EXPECT_EQ(cudaGetDeviceCount(&count), cudaErrorNoDevice);
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorNoDevice");
}

TEST_F(Device, EachDeviceHasItsOwnStreamsAndMemory) {
  int* first = zeros(1);
  const cudaStream_t stream = new_stream();
  const auto use_second_device = [] {
    set_device_description({.count = 2, .multiprocessors = 7});
    EXPECT_CUDA(cudaSetDevice(1));
  };
  EXPECT_EQ(cudaSetDevice(1), cudaErrorInvalidDevice);
  use_second_device();
  int multiprocessors = 0;
  EXPECT_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 1));
  EXPECT_EQ(multiprocessors, 7);
  EXPECT_CUDA(run({}, add_to<int>, zeros(1), 1));
  expect_violation(run({.stream = stream}, do_nothing), cudaErrorInvalidResourceHandle,
                   "another device");
  SKIP_WITHOUT_ACCESS_CHECKS();
  use_second_device();
  expect_violation(run({}, add_to<int>, first, 1), cudaErrorIllegalAddress, "another device");
}

TEST_F(Device, MemoryRunsOut) {
  set_device_description({.memory_bytes = 1000});
  allocate<char>(600);
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  EXPECT_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
  EXPECT_EQ(free_bytes, 400u);
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, 401), cudaErrorMemoryAllocation);
  allocate<char>(400);
}

TEST_F(Device, InjectedOutOfMemoryFiresOnce) {
  inject_out_of_memory(2);
  allocate(1);
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, 4), cudaErrorMemoryAllocation);
  allocate(1);
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
  EXPECT_CUDA(cudaGetLastError());
}

TEST_F(Device, AnInjectedFaultIsLateAndSticky) {
  int* total = pinned(0);
  void* memory = nullptr;
  EXPECT_CUDA(cudaMalloc(&memory, 4));
  inject_launch_fault(2);
  for (const int amount : {1, 10, 100}) EXPECT_CUDA(launch({}, add_to<int>, total, amount));
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
  EXPECT_EQ(*total, 1);
  EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchFailure);
  EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchFailure);
  EXPECT_EQ(launch({}, do_nothing), cudaErrorLaunchFailure);
  EXPECT_EQ(cudaFree(memory), cudaErrorLaunchFailure);
  EXPECT_EQ(counters().live_device_bytes, 0u);
}

TEST_F(DeviceDeathTest, AForkedChildCannotUseTheDevice) {
  EXPECT_CUDA(run({}, do_nothing));
  EXPECT_EXIT(std::_Exit(run({}, do_nothing)),
              testing::ExitedWithCode(cudaErrorInitializationError), "");
}

}  // namespace
}  // namespace hornbeam::emulator
