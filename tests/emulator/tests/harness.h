// What the emulator's own tests share. They are valid CUDA, which nvcc can compile too.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "emulator/control.h"

extern __shared__ __align__(16) unsigned char hornbeam_shared_memory[];

#define EXPECT_CUDA(call) ::hornbeam::emulator::expect_success(call, __FILE__, __LINE__)

namespace hornbeam::emulator {

inline constexpr unsigned kAllLanes = 0xFFFFFFFF;
inline constexpr int kPoisonedInt = static_cast<int>(kPoison);

// Out of line, because hundreds of instrumented EXPECT_EQ expansions are slow to compile.
[[gnu::noinline]] inline void expect_success(cudaError_t result, const char* file, int line) {
  if (result != cudaSuccess) ADD_FAILURE_AT(file, line) << cudaGetErrorName(result);
}

template <typename T>
__device__ __forceinline__ T* shared_as() {
  return reinterpret_cast<T*>(hornbeam_shared_memory);
}

// Instantiated in several files, which is a test of the link in itself.
template <typename T, int kThreads = 64>
__global__ void __launch_bounds__(kThreads, 1) add_to(T* target, T amount) {
  *target += amount;
}

struct Shape {
  dim3 grid = 1;
  unsigned threads = 1;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

template <typename Kernel, typename... Arguments>
cudaError_t launch(Shape shape, Kernel kernel, Arguments... arguments) {
  cudaLaunchConfig_t config = {};
  config.gridDim = shape.grid;
  config.blockDim = dim3(shape.threads);
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = shape.stream;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <typename Kernel, typename... Arguments>
cudaError_t run(Shape shape, Kernel kernel, Arguments... arguments) {
  const cudaError_t error = launch(shape, kernel, arguments...);
  return error != cudaSuccess ? error : cudaDeviceSynchronize();
}

// Starts each test afresh, frees what it made, and fails it on a violation that it did not expect.
class EmulatorTest : public testing::Test {
 protected:
  void SetUp() override { restart(); }

  void TearDown() override {
    EXPECT_EQ(violations(), std::vector<std::string>{});
    reset();
    for (void* pointer : device_pointers_) cudaFree(pointer);
    for (void* pointer : pinned_pointers_) cudaFreeHost(pointer);
    for (cudaStream_t stream : streams_) cudaStreamDestroy(stream);
  }

  virtual void restart() {
    reset();
    set_order(Order::kForward);
    set_checks({});
  }

  // Expects `result` to be `error`, from one violation that mentions `text`; then clears both.
  [[gnu::noinline]] void expect_violation(cudaError_t result, cudaError_t error, const char* text) {
    EXPECT_EQ(result, error) << text;
    const std::vector<std::string> reports = violations();
    restart();
    ASSERT_EQ(reports.size(), 1u) << text;
    EXPECT_NE(reports.front().find(text), std::string::npos) << reports.front();
  }

  template <typename T = int>
  T* allocate(std::size_t count) {
    T* pointer = nullptr;
    EXPECT_CUDA(cudaMalloc(&pointer, count * sizeof(T)));
    device_pointers_.push_back(pointer);
    return pointer;
  }

  template <typename T = int>
  T* zeros(std::size_t count) {
    T* pointer = allocate<T>(count);
    EXPECT_CUDA(cudaMemset(pointer, 0, count * sizeof(T)));
    EXPECT_CUDA(cudaDeviceSynchronize());
    return pointer;
  }

  int* pinned(int value) {
    int* pointer = nullptr;
    EXPECT_CUDA(cudaMallocHost(&pointer, sizeof(int)));
    pinned_pointers_.push_back(pointer);
    *pointer = value;
    return pointer;
  }

  cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
    EXPECT_CUDA(cudaStreamCreateWithFlags(&streams_.emplace_back(), flags));
    return streams_.back();
  }

  template <typename T>
  static std::vector<T> download(const T* pointer, std::size_t count) {
    std::vector<T> values(count);
    EXPECT_CUDA(cudaMemcpy(values.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  template <typename T>
  static T value_at(const T* pointer) {
    return download(pointer, 1).front();
  }

 private:
  std::vector<void*> device_pointers_;
  std::vector<void*> pinned_pointers_;
  std::vector<cudaStream_t> streams_;
};

// For checks that must hold whichever thread runs first.
class EveryOrderTest : public EmulatorTest, public testing::WithParamInterface<Order> {
 protected:
  void restart() override {
    EmulatorTest::restart();
    set_order(GetParam(), 7);
  }
};

#define INSTANTIATE_IN_EVERY_ORDER(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite,       \
                           testing::Values(Order::kForward, Order::kReverse, Order::kRandom))

#define SKIP_WITHOUT_ACCESS_CHECKS() \
  if (!access_checks_available()) GTEST_SKIP() << "this build is not instrumented"

}  // namespace hornbeam::emulator
