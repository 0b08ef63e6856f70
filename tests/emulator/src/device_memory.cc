#include "device_memory.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "crash_handler.h"
#include "runtime.h"

namespace hornbeam::emulator {
namespace {

constexpr std::size_t kAlignment = 256;  // All that cudaMalloc promises.
constexpr std::size_t kGranules = kArenaBytes / kGranuleBytes;

struct Memory {
  Memory() {
    arena = {address_space.data(), kArenaBytes, reinterpret_cast<Allocation**>(owners.data())};
  }

  ZeroPages address_space{kArenaBytes, false};
  ZeroPages owners{kGranules * sizeof(void*), true};
  std::size_t next_granule = 1;
  std::map<const std::byte*, Allocation> allocations;
  std::map<const void*, std::size_t> pinned;
  int open_accesses = 0;
};

Memory& memory() {
  static Memory* const state = new Memory;
  return *state;
}

void count_allocation() {
  ++runtime().counters.allocations;
  require(!injection_fires(runtime().settings.allocations_until_failure), cudaErrorMemoryAllocation,
          "");
}

// Goes round the arena rather than reusing the latest hole, so that stale pointers stay invalid.
std::byte* find_free_granules(std::size_t count) {
  std::size_t& next = memory().next_granule;
  std::size_t run = 0;
  for (std::size_t step = 0; step < 2 * kGranules; ++step) {
    if (next == kGranules) {
      next = 1;
      run = 0;
    }
    run = arena.owners[next++] == nullptr ? run + 1 : 0;
    if (run == count) return arena.begin + (next - count) * kGranuleBytes;
  }
  throw CallError{cudaErrorMemoryAllocation, ""};
}

std::size_t granules_with_guard(std::size_t bytes) {
  return round_up(bytes, kGranuleBytes) / kGranuleBytes + 1;
}

void set_owner(const Allocation& allocation, Allocation* owner) {
  std::fill_n(arena.owners + offset_from(arena.begin, allocation.pages) / kGranuleBytes,
              granules_with_guard(allocation.bytes), owner);
}

void set_all_accessible(bool accessible) {
  for (const auto& [pages, allocation] : memory().allocations) {
    set_accessible(allocation.pages, allocation.page_bytes, accessible);
  }
}

}  // namespace

// The bytes end close to the guard, so that an overrun soon faults even without access checks.
Allocation::Allocation(std::byte* first_page, std::size_t size, int owner)
    : pages(first_page),
      page_bytes(round_up(size, kGranuleBytes)),
      begin(pages + page_bytes - round_up(size, kAlignment)),
      bytes(size),
      device(owner),
      shadow(size) {}

Allocation& allocate_device_memory(std::size_t bytes, int device) {
  count_allocation();
  require(bytes <= free_device_bytes(device), cudaErrorMemoryAllocation, "");
  install_crash_handler();
  std::byte* pages = find_free_granules(granules_with_guard(bytes));
  Allocation& allocation =
      memory().allocations.try_emplace(pages, pages, bytes, device).first->second;
  set_owner(allocation, &allocation);
  set_accessible(pages, allocation.page_bytes, true);
  poison(allocation.begin, round_up(bytes, kAlignment));
  set_accessible(pages, allocation.page_bytes, false);

  Counters& totals = runtime().counters;
  totals.live_device_bytes += bytes;
  totals.peak_device_bytes = std::max(totals.peak_device_bytes, totals.live_device_bytes);
  return allocation;
}

void release_device_memory(Allocation& allocation) {
  runtime().counters.live_device_bytes -= allocation.bytes;
  set_owner(allocation, nullptr);
  set_accessible(allocation.pages, allocation.page_bytes, false);
  madvise(allocation.pages, allocation.page_bytes, MADV_DONTNEED);
  const std::byte* key = allocation.pages;
  memory().allocations.erase(key);
}

std::size_t free_device_bytes(int device) {
  std::size_t remaining = runtime().settings.device.memory_bytes;
  for (const auto& [pages, allocation] : memory().allocations) {
    if (allocation.device == device) remaining -= std::min(remaining, allocation.bytes);
  }
  return remaining;
}

void* allocate_pinned_memory(std::size_t bytes) {
  count_allocation();
  void* begin =
      bytes < kArenaBytes ? std::aligned_alloc(kAlignment, round_up(bytes, kAlignment)) : nullptr;
  require(begin != nullptr, cudaErrorMemoryAllocation, "");
  poison(static_cast<std::byte*>(begin), bytes);
  memory().pinned[begin] = bytes;
  return begin;
}

void release_pinned_memory(void* begin) {
  memory().pinned.erase(begin);
  std::free(begin);
}

PinnedRange pinned_range_at(const void* address) {
  auto entry = memory().pinned.upper_bound(address);
  if (entry == memory().pinned.begin()) return {};
  const auto [begin, bytes] = *--entry;
  return offset_from(begin, address) < bytes ? PinnedRange{begin, bytes} : PinnedRange{};
}

void note_unchecked_kernel() {
  for (auto& [pages, allocation] : memory().allocations) allocation.all_writes_seen = false;
}

DeviceMemoryAccess::DeviceMemoryAccess() {
  if (memory().open_accesses++ == 0) set_all_accessible(true);
}

DeviceMemoryAccess::~DeviceMemoryAccess() {
  if (--memory().open_accesses == 0) set_all_accessible(false);
}

}  // namespace hornbeam::emulator
