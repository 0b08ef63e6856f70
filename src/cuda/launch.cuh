// Shapes a grid and launches a kernel.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

#include "base/buffer.h"
#include "cuda/device.h"

namespace hornbeam::cuda {

// Kernels stride over their work, so a grid needs no more blocks than the card can hold at once.
struct Shape {
  int64_t useful_blocks = 1;  // For each tree.
  int32_t trees = 1;
  int threads = 0;
  size_t shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
void launch(cudaStream_t stream, const Card& card, const Shape& shape,
            void (*kernel)(Parameters...), const Arguments&... arguments) {
  constexpr size_t kDefaultSharedLimit = 48 << 10;
  if (shape.shared_bytes > kDefaultSharedLimit) {
    // Always the card's limit: the setting belongs to the kernel, which other fits use too.
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               card.shared_bytes),
          "raising a kernel's shared memory");
  }
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, shape.threads,
                                                      shape.shared_bytes),
        "sizing a grid");
  // Trees have unequal work, which smaller blocks of it even out.
  const int64_t fills = shape.trees > 1 ? 2 : 1;
  const int64_t blocks = fills * resident * card.multiprocessors / shape.trees;

  cudaLaunchConfig_t config{};
  config.gridDim = dim3(std::max<int64_t>(1, std::min(blocks, shape.useful_blocks)), shape.trees);
  config.blockDim = dim3(shape.threads);
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = stream;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

}  // namespace hornbeam::cuda
