#include "cuda/memory.h"

#include "base/error.h"
#include "cuda/device.h"

namespace hornbeam::cuda {

void Release::operator()(void* memory) const noexcept {
  if (forked_from_cuda()) return;
  if (place == Place::kDevice) {
    cudaFree(memory);
  } else {
    cudaFreeHost(memory);
  }
}

std::unique_ptr<void, Release> allocate(Place place, int64_t bytes) {
  if (bytes == 0) return {};
  void* memory = nullptr;
  const bool on_device = place == Place::kDevice;
  const auto size = static_cast<size_t>(bytes);
  const cudaError_t status =
      on_device ? cudaMalloc(&memory, size) : cudaHostAlloc(&memory, size, cudaHostAllocMapped);
  if (status != cudaSuccess) {
    const char* where = on_device ? "on the card" : "of pinned host memory";
    check(status, message("allocating ", bytes, " bytes ", where).c_str());
  }
  return {memory, Release{place}};
}

}  // namespace hornbeam::cuda
