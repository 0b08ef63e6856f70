// Poison, bounds, alignment, and pointers used on the wrong side.
#include <cstdio>

#include "harness.h"

namespace hornbeam::emulator {
namespace {

using Memory = EmulatorTest;
using MemoryDeathTest = EmulatorTest;

template <typename T>
__global__ void copy_one(T* to, const T* from) {
  *to = *from;
}

// Only the first block initialises its shared memory, unless `all_write`.
__global__ void read_shared(int* results, unsigned index, bool all_write) {
  if (all_write || blockIdx.x == 0) shared_as<int>()[index] = 5;
  __syncthreads();
  results[blockIdx.x] = shared_as<int>()[index];
}

TEST_F(Memory, NewMemoryIsPoisoned) {
  set_checks({.uninitialized_reads = false});
  int* results = allocate(2);
  EXPECT_EQ(download(results, 2), std::vector<int>(2, kPoisonedInt));
  EXPECT_CUDA(run({2, 1, 4}, read_shared, results, 0u, false));
  EXPECT_EQ(download(results, 2), (std::vector<int>{5, kPoisonedInt}));
}

TEST_F(Memory, UninitializedReadFails) {
  SKIP_WITHOUT_ACCESS_CHECKS();
  int* values = allocate(4);
  EXPECT_CUDA(run({2, 1, 4}, read_shared, values, 0u, true));
  expect_violation(run({2, 1, 4}, read_shared, values, 0u, false), cudaErrorLaunchFailure,
                   "block (1, 0, 0), thread 0: uninitialised");
  EXPECT_CUDA(cudaMemcpy(values + 2, &kPoisonedInt, sizeof(int), cudaMemcpyHostToDevice));
  EXPECT_CUDA(run({}, copy_one<int>, values, values + 2));
  expect_violation(run({}, copy_one<int>, values, values + 3), cudaErrorLaunchFailure,
                   "uninitialised");
}

TEST_F(Memory, SizesAreExact) {
  SKIP_WITHOUT_ACCESS_CHECKS();
  char* bytes = zeros<char>(13);
  EXPECT_CUDA(run({}, copy_one<char>, bytes + 12, bytes));
  expect_violation(run({}, copy_one<char>, bytes + 13, bytes), cudaErrorIllegalAddress,
                   "out of bounds: 1-byte write at offset 13 of 13 bytes of device memory");
  expect_violation(run({}, copy_one<char>, bytes, bytes - 1), cudaErrorIllegalAddress,
                   "1-byte read at offset -1");
  int* result = allocate(1);
  EXPECT_CUDA(run({1, 1, 12}, read_shared, result, 2u, true));
  expect_violation(run({1, 1, 11}, read_shared, result, 2u, true), cudaErrorIllegalAddress,
                   "offset 8 of 11 bytes of shared memory");
}

TEST_F(Memory, HostPointerInKernelFails) {
  SKIP_WITHOUT_ACCESS_CHECKS();
  int* device = zeros(1);
  int on_stack = 1;
  std::vector<int> on_heap(1);
  EXPECT_CUDA(run({}, copy_one<int>, device, pinned(3)));
  EXPECT_EQ(value_at(device), 3);
  for (int* host : {&on_stack, on_heap.data(), static_cast<int*>(nullptr)}) {
    expect_violation(run({}, copy_one<int>, device, host), cudaErrorIllegalAddress, "host or null");
    expect_violation(run({}, copy_one<int>, host, device), cudaErrorIllegalAddress, "host or null");
  }
}

struct Lookup {
  int* results;
  int offsets[4];
};

__global__ void use_tables(const __grid_constant__ Lookup lookup) {
  static constexpr int kSquares[] = {0, 1, 4, 9};
  const int* table = threadIdx.x % 2 == 0 ? kSquares : lookup.offsets;
  lookup.results[threadIdx.x] = table[threadIdx.x];
}

TEST_F(Memory, ConstantsAndArgumentsAreNotHostPointers) {
  int* results = allocate(4);
  EXPECT_CUDA(run({1, 4}, use_tables, Lookup{results, {10, 11, 12, 13}}));
  EXPECT_EQ(download(results, 4), (std::vector<int>{0, 11, 4, 13}));
}

TEST_F(Memory, FreedMemoryFailsWithOrWithoutChecks) {
  int* result = allocate(1);
  int* stale = nullptr;
  EXPECT_CUDA(cudaMalloc(&stale, sizeof(int)));
  EXPECT_CUDA(cudaFree(stale));
  zeros(1);
  expect_violation(run({}, copy_one<int>, result, stale), cudaErrorIllegalAddress,
                   access_checks_available() ? "freed" : "not mapped");
  for (int repeat = 0; repeat < 2; ++repeat) {
    set_checks({.accesses = false});
    expect_violation(run({}, copy_one<int>, result, stale), cudaErrorIllegalAddress, "not mapped");
  }
  expect_violation(cudaFree(stale), cudaErrorInvalidValue, "live device allocation");
}

TEST_F(MemoryDeathTest, HostAccessToDeviceMemoryCrashes) {
  int* device = zeros(1);
  EXPECT_EQ(value_at(device), 0);
  EXPECT_DEATH(std::printf("%d", *device), "host code touched device memory");
}

// The optimiser narrows this to one aligned four-byte load; a card would not have to.
__global__ void load_vector(unsigned* result, const unsigned* words, bool hinted) {
  const auto* vector = reinterpret_cast<const uint4*>(words);
  const uint4 loaded = hinted ? __ldg(vector) : *vector;
  *result = loaded.y;
}

TEST_F(Memory, MisalignedAccessFails) {
  SKIP_WITHOUT_ACCESS_CHECKS();
  auto* words = zeros<unsigned>(8);
  for (const bool hinted : {false, true}) {
    EXPECT_CUDA(run({}, load_vector, words, words + 4, hinted));
    expect_violation(run({}, load_vector, words, words + 2, hinted), cudaErrorMisalignedAddress,
                     "multiple of 16 at offset 8");
  }
}

__global__ void add_wide(unsigned* words) {
  atomicAdd(reinterpret_cast<unsigned long long*>(words), 1ull << 32);
}

TEST_F(Memory, MisalignedAtomicFails) {
  auto* words = zeros<unsigned>(4);
  EXPECT_CUDA(run({}, add_wide, words + 2));
  EXPECT_EQ(value_at(words + 3), 1u);
  expect_violation(run({}, add_wide, words + 1), cudaErrorMisalignedAddress, "multiple of 8");
}

TEST_F(Memory, CopiesCheckBoundsAndDirection) {
  int* device = zeros(4);
  int host[5] = {};
  expect_violation(cudaMemcpy(device, host, 17, cudaMemcpyHostToDevice), cudaErrorInvalidValue,
                   "out of bounds");
  expect_violation(cudaMemsetAsync(device + 1, 0, 16), cudaErrorInvalidValue, "out of bounds");
  expect_violation(cudaMemsetAsync(host, 0, 16), cudaErrorInvalidValue, "host pointer");
  expect_violation(cudaMemcpy(device, host, 16, cudaMemcpyDeviceToHost), cudaErrorInvalidValue,
                   "direction");
  expect_violation(cudaMemcpy(device, device + 1, 8, cudaMemcpyDeviceToDevice),
                   cudaErrorInvalidValue, "overlap");
  expect_violation(cudaMemcpy2D(device, 4, host, 8, 8, 2, cudaMemcpyHostToDevice),
                   cudaErrorInvalidPitchValue, "pitch");
}

TEST_F(Memory, PitchedCopiesSkipThePadding) {
  int* device = zeros(5);
  const int host[6] = {1, 2, 0, 0, 3, 4};
  EXPECT_CUDA(cudaMemcpy2DAsync(device, 12, host, 16, 8, 2, cudaMemcpyHostToDevice));
  EXPECT_EQ(download(device, 5), (std::vector<int>{1, 2, 0, 3, 4}));
}

}  // namespace
}  // namespace hornbeam::emulator
