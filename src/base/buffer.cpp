#include "base/buffer.h"

#include <sys/mman.h>

#include <new>

#include "base/error.h"
#include "base/scratch.h"

namespace hornbeam {
namespace {

constexpr std::align_val_t kCacheLine{64};
constexpr size_t kHugePage = size_t{2} << 20;

}  // namespace

void MemoryRelease::operator()(void* memory) const noexcept {
  if (bytes < kHugePage) {
    ::operator delete(memory, kCacheLine);
  } else {
    munmap(memory, bytes);
  }
}

std::unique_ptr<void, MemoryRelease> allocate_memory(size_t bytes) {
  if (bytes < kHugePage) return {::operator new(bytes, kCacheLine), MemoryRelease{bytes}};
  if (outgrows_memory(static_cast<int64_t>(bytes))) {
    void* mapped = map_scratch_file(current_scratch()->folder, bytes);
    if (current_scratch()->has_huge_pages) madvise(mapped, bytes, MADV_HUGEPAGE);
    return {mapped, MemoryRelease{bytes}};
  }
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    throw OutOfMemory(message("out of memory: could not get ", bytes >> 20, " MiB more"));
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, MemoryRelease{bytes}};
}

}  // namespace hornbeam
