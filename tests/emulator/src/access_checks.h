// Judges each load, store and atomic of a kernel: where it points, and whether it races.
#pragma once

#include <cstddef>

namespace hornbeam::emulator {

enum class Access {
  kRead,
  kWrite,
  kAtomic,
  kReadOnlyLoad,  // __ldg, whose cache need not see the launch's own writes.
};

// Returns only if the access is sound. Call it when `is_watched()`; `code` is the kernel's return
// address, for the report.
template <Access kAccess>
void check_access(const void* address, std::size_t bytes, const void* code);

[[noreturn]] void fail_misaligned(const void* address, std::size_t alignment, const void* code);

}  // namespace hornbeam::emulator
