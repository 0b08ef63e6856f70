#include "cuda/memory.h"

#include "base/error.h"
#include "cuda/device.h"

namespace hornbeam::cuda {
namespace {

// Never destroyed: threads may outlive static objects, and the blocks go with the process.
BlockCache& cache() {
  static BlockCache* const blocks = new BlockCache;
  return *blocks;
}

cudaError_t allocate_block(Block& block) {
  const auto bytes = static_cast<size_t>(block.kind.bytes);
  return block.kind.place == Place::kDevice
             ? cudaMalloc(&block.memory, bytes)
             : cudaHostAlloc(&block.memory, bytes, cudaHostAllocMapped);
}

void free_block(const Block& block) {
  if (block.kind.place == Place::kDevice) {
    cudaFree(block.memory);
  } else {
    cudaFreeHost(block.memory);
  }
}

}  // namespace

void Release::operator()(void* memory) const noexcept {
  if (forked_from_cuda()) return;
  try {
    for (const Block& block : cache().keep({kind, memory})) free_block(block);
  } catch (const std::bad_alloc&) {
    free_block({kind, memory});
  }
}

bool release_cached_memory() {
  const std::list<Block> blocks = cache().take_all(current_context());
  for (const Block& block : blocks) free_block(block);
  return !blocks.empty();
}

std::unique_ptr<void, Release> allocate(Place place, int64_t bytes) {
  if (bytes == 0) return {};
  Block block{{current_context(), place, bytes}};
  block.memory = cache().take(block.kind);
  cudaError_t status = block.memory != nullptr ? cudaSuccess : allocate_block(block);
  if (status == cudaErrorMemoryAllocation && release_cached_memory()) {
    cudaGetLastError();
    status = allocate_block(block);
  }
  if (status != cudaSuccess) {
    const char* where = place == Place::kDevice ? "on the card" : "of pinned host memory";
    check(status, message("allocating ", bytes, " bytes ", where).c_str());
  }
  return {block.memory, Release{block.kind}};
}

}  // namespace hornbeam::cuda
