// Address space that costs nothing until it is touched.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace hornbeam::emulator {

// A multiple of the page size on every supported system.
inline constexpr std::size_t kGranuleBytes = 64 << 10;

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

[[noreturn]] inline void abort_on_system_error(const char* what) {
  std::perror(what);
  std::abort();
}

inline void set_accessible(std::byte* begin, std::size_t bytes, bool accessible) {
  if (mprotect(begin, bytes, accessible ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) {
    abort_on_system_error("CUDA emulator: mprotect");
  }
}

class ZeroPages {
 public:
  ZeroPages(std::size_t bytes, bool accessible)
      : bytes_(bytes),
        data_(mmap(nullptr, bytes, accessible ? PROT_READ | PROT_WRITE : PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (data_ == MAP_FAILED) abort_on_system_error("CUDA emulator: mmap");
  }
  ZeroPages(const ZeroPages&) = delete;
  ZeroPages& operator=(const ZeroPages&) = delete;
  ~ZeroPages() { munmap(data_, bytes_); }

  std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  std::size_t bytes_;
  void* data_;
};

// Wraps to a huge number when `address` lies below `base`, so one comparison tests a range.
inline std::size_t offset_from(const void* base, const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(base);
}

inline bool fits(std::size_t offset, std::size_t bytes, std::size_t capacity) {
  return offset <= capacity && bytes <= capacity - offset;
}

}  // namespace hornbeam::emulator
