// Device and pinned memory. Device pages are inaccessible except while queued work runs, so host
// code that follows a device pointer crashes, as it would beside a real card.
#pragma once

#include <cstddef>

#include "pages.h"
#include "shadow.h"

namespace hornbeam::emulator {

struct Allocation {
  Allocation(std::byte* first_page, std::size_t size, int owner);

  std::byte* pages;
  std::size_t page_bytes;
  std::byte* begin;
  std::size_t bytes;
  int device;
  Shadow shadow;
  bool usable = true;  // False until its stream reaches the cudaMallocAsync.
  bool is_stream_ordered = false;
  bool free_requested = false;
  bool all_writes_seen = true;  // False once a kernel has run unchecked.
};

inline constexpr std::size_t kArenaBytes = std::size_t{64} << 30;

// The address range of all device memory, laid out for the access checks' fast path.
struct Arena {
  bool contains(const void* address) const { return offset_from(begin, address) < bytes; }

  // The allocation whose pages or guard hold `address`, if any.
  Allocation* near(const void* address) const {
    return contains(address) ? owners[offset_from(begin, address) / kGranuleBytes] : nullptr;
  }

  std::byte* begin = nullptr;
  std::size_t bytes = 0;
  Allocation** owners = nullptr;  // One for each granule.
};

inline constinit Arena arena;

// Both throw CallError when memory runs out.
Allocation& allocate_device_memory(std::size_t bytes, int device);
void* allocate_pinned_memory(std::size_t bytes);

void release_device_memory(Allocation& allocation);
void release_pinned_memory(void* begin);

std::size_t free_device_bytes(int device);

struct PinnedRange {
  const void* begin = nullptr;
  std::size_t bytes = 0;
};

// The pinned allocation that holds `address`, or an empty range.
PinnedRange pinned_range_at(const void* address);

// Stops reports of uninitialised reads from what is allocated now.
void note_unchecked_kernel();

// Makes device memory accessible while one or more of these exist.
class DeviceMemoryAccess {
 public:
  DeviceMemoryAccess();
  DeviceMemoryAccess(const DeviceMemoryAccess&) = delete;
  DeviceMemoryAccess& operator=(const DeviceMemoryAccess&) = delete;
  ~DeviceMemoryAccess();
};

}  // namespace hornbeam::emulator
