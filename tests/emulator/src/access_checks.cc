#include "access_checks.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "device_memory.h"
#include "emulator/cuda/intrinsics.h"
#include "program_image.h"
#include "scheduler.h"
#include "shadow.h"
#include "timeline.h"

namespace hornbeam::emulator {
namespace {

// The access being judged, kept aside so that the fast path need not carry it for a report.
struct Attempt {
  Access access;
  const void* address;
  std::size_t bytes;
  const void* code;
};

constinit Attempt attempt{};

bool is_shared(const void* address) {
  return offset_from(hornbeam_shared_memory, address) < kMaxSharedBytes;
}

const Shadow& shared_shadow() {
  static const Shadow* const shadow = new Shadow(kMaxSharedBytes);
  return *shadow;
}

std::string describe_place(const void* address) {
  const auto describe = [&](const void* begin, std::size_t bytes, const char* kind) {
    return "offset " + std::to_string(static_cast<std::ptrdiff_t>(offset_from(begin, address))) +
           " of " + std::to_string(bytes) + " bytes of " + kind + " memory";
  };
  if (is_shared(address)) {
    return describe(hornbeam_shared_memory, running.launch->shared_bytes, "shared");
  }
  if (const Allocation* allocation = arena.near(address)) {
    return describe(allocation->begin, allocation->bytes, "device");
  }
  char text[32];
  std::snprintf(text, sizeof(text), "address %p", address);
  return text;
}

// A return address points past its call, perhaps at the next source line.
std::string describe_code(const void* code) {
  return " [" + code_location(static_cast<const char*>(code) - 1) + "]";
}

[[noreturn]] void fail_access(cudaError_t error, const std::string& cause) {
  constexpr const char* kNames[] = {"read", "write", "atomic", "__ldg"};
  fail_kernel(error, cause + ": " + std::to_string(attempt.bytes) + "-byte " +
                         kNames[static_cast<int>(attempt.access)] + " at " +
                         describe_place(attempt.address) + describe_code(attempt.code));
}

[[noreturn, gnu::noinline]] void fail_address(const char* cause) {
  fail_access(cudaErrorIllegalAddress, cause);
}

[[gnu::noinline]] void search_for_order(Stamp earlier, const char* kind) {
  if (is_ordered_before_now(earlier)) return;
  fail_access(cudaErrorLaunchFailure, std::string("race with ") + kind + " by " +
                                          describe_block(block_of(earlier)) + ", thread " +
                                          std::to_string(thread_of(earlier)));
}

// Stamps before `floor` cannot race, and those before `birth` belong to the memory's former life.
struct Horizon {
  Stamp floor;
  Stamp birth;
};

// Returns whether a kernel had written the cell.
template <Access kAccess>
[[gnu::always_inline]] inline bool visit_cell(Cell& cell, Horizon horizon) {
  const auto require_order = [&](Stamp earlier, const char* kind) {
    if (!is_settled(earlier, horizon.floor)) [[unlikely]] {
      search_for_order(earlier, kind);
    }
  };
  const Stamp latest_change = std::max(cell.write, cell.atomics[0]);
  if (kAccess == Access::kReadOnlyLoad && latest_change >= horizon.floor) {
    fail_address("read-only load of memory that this launch writes");
  }
  require_order(cell.write, "a write");
  if constexpr (kAccess != Access::kAtomic) {
    require_order(cell.atomics[0], "an atomic");
    require_order(cell.atomics[1], "an atomic");
  }
  if constexpr (kAccess == Access::kWrite || kAccess == Access::kAtomic) {
    require_order(cell.reads[0], "a read");
    require_order(cell.reads[1], "a read");
  }
  if constexpr (kAccess == Access::kWrite) {
    cell = {device_clock.now, {}, {}};
  } else {
    Stamp* recent = kAccess == Access::kAtomic ? cell.atomics : cell.reads;
    recent[is_settled(recent[0], horizon.floor) ? 0 : 1] = device_clock.now;
  }
  return latest_change >= horizon.birth;
}

// Visits `count` bytes, all within one word.
template <Access kAccess>
[[gnu::noinline]] bool visit_bytes(const Shadow& shadow, std::size_t offset, std::size_t count,
                                   Horizon horizon) {
  Cell& word = shadow.words()[offset / kWordBytes];
  Cell* bytes = shadow.bytes() + offset;
  if (word.write != kSplit) {
    std::fill_n(bytes - offset % kWordBytes, kWordBytes, word);
    word.write = kSplit;
  }
  bool written = false;
  for (std::size_t index = 0; index < count; ++index) {
    written |= visit_cell<kAccess>(bytes[index], horizon);
  }
  if (kAccess == Access::kWrite && count == kWordBytes) word = bytes[0];
  return written;
}

// Returns whether a kernel had written any of the bytes.
template <Access kAccess>
[[gnu::always_inline]] inline bool visit_range(const Shadow& shadow, std::size_t offset,
                                               std::size_t bytes, Horizon horizon) {
  bool written = false;
  while (bytes > 0) {
    const std::size_t count = std::min(bytes, kWordBytes - offset % kWordBytes);
    Cell& word = shadow.words()[offset / kWordBytes];
    written |= count == kWordBytes && word.write != kSplit
                   ? visit_cell<kAccess>(word, horizon)
                   : visit_bytes<kAccess>(shadow, offset, count, horizon);
    offset += count;
    bytes -= count;
  }
  return written;
}

// The contents count as well as the shadow, since a kernel's call to memcpy writes unseen.
void check_initialized(const Shadow& shadow, std::size_t offset) {
  if (!running.checks.uninitialized_reads) return;
  const auto* contents = static_cast<const std::byte*>(attempt.address);
  for (std::size_t index = 0; index < attempt.bytes; ++index) {
    if (contents[index] != poison_byte(offset + index) || shadow.filled()[offset + index]) return;
  }
  fail_access(cudaErrorLaunchFailure, "uninitialised memory");
}

template <Access kAccess>
void check_shared(const void* address, std::size_t bytes) {
  const std::size_t offset = offset_from(hornbeam_shared_memory, address);
  if (offset + bytes > running.launch->shared_bytes) fail_address("out of bounds");
  const Shadow& shadow = shared_shadow();
  const bool is_signal = kAccess == Access::kAtomic && note_atomic(address, true);
  const bool written =
      visit_range<kAccess>(shadow, offset, bytes, {device_clock.barrier, device_clock.block_start});
  if (kAccess != Access::kWrite && !written) check_initialized(shadow, offset);
  if (is_signal) device_clock.tick();
}

template <Access kAccess>
void check_device(const Allocation& allocation, const void* address, std::size_t bytes) {
  const std::size_t offset = offset_from(allocation.begin, address);
  if (!fits(offset, bytes, allocation.bytes)) fail_address("out of bounds");
  if (allocation.device != running.launch->device) fail_address("another device's memory");
  if (!allocation.usable) fail_address("memory that its stream has yet to allocate");
  const bool is_signal = kAccess == Access::kAtomic && note_atomic(address, false);
  const bool written =
      visit_range<kAccess>(allocation.shadow, offset, bytes, {device_clock.launch_start, 1});
  if (kAccess != Access::kWrite && !written && allocation.all_writes_seen) {
    check_initialized(allocation.shadow, offset);
  }
  if (is_signal) device_clock.tick();
}

[[gnu::noinline]] void check_elsewhere(Access access, const void* address, std::size_t bytes) {
  if (arena.contains(address)) fail_address("freed or unallocated device memory");
  if (is_on_fiber_stack(address)) fail_address("another thread's local memory");
  if (const PinnedRange pinned = pinned_range_at(address); pinned.bytes != 0) {
    if (!fits(offset_from(pinned.begin, address), bytes, pinned.bytes)) {
      fail_address("out of bounds of pinned memory");
    }
    return;
  }
  // nvcc puts a device function's constant tables on the device.
  if (access == Access::kRead && is_program_constant(address, bytes)) return;
  fail_address("host or null pointer");
}

bool is_local(const void* address) {
  return offset_from(running.stack.load(std::memory_order_relaxed), address) < kStackBytes;
}

template <Access kAccess>
void check_hinted_access(const void* address, std::size_t bytes, const void* code) {
  if (offset_from(nullptr, address) % bytes != 0) fail_misaligned(address, bytes, code);
  if (is_shared(address) || is_local(address)) {
    const EmulatorScope scope;
    attempt = {kAccess, address, bytes, code};
    fail_address("cache hint outside global memory");
  }
  if (is_watched()) check_access<kAccess>(address, bytes, code);
}

}  // namespace

template <Access kAccess>
void check_access(const void* address, std::size_t bytes, const void* code) {
  if (kAccess != Access::kAtomic && is_local(address)) return;
  const EmulatorScope scope;
  const auto& closure = running.launch->closure;
  if (kAccess == Access::kRead &&
      offset_from(closure.data(), address) < closure.size() * sizeof(closure[0])) {
    return;
  }
  attempt = {kAccess, address, bytes, code};
  if (is_shared(address)) {
    check_shared<kAccess>(address, bytes);
  } else if (const Allocation* allocation = arena.near(address)) {
    check_device<kAccess>(*allocation, address, bytes);
  } else if (is_local(address)) {
    fail_address("atomic on local memory");
  } else {
    check_elsewhere(kAccess, address, bytes);
  }
}

template void check_access<Access::kRead>(const void*, std::size_t, const void*);
template void check_access<Access::kWrite>(const void*, std::size_t, const void*);
template void check_access<Access::kAtomic>(const void*, std::size_t, const void*);

void fail_misaligned(const void* address, std::size_t alignment, const void* code) {
  const EmulatorScope scope;
  fail_kernel(cudaErrorMisalignedAddress, "misaligned: an access that needs a multiple of " +
                                              std::to_string(alignment) + " at " +
                                              describe_place(address) + describe_code(code));
}

void load_global(void* value, const void* address, std::size_t bytes, CachePath path) {
  if (path == CachePath::kReadOnly) {
    check_hinted_access<Access::kReadOnlyLoad>(address, bytes, __builtin_return_address(0));
  } else {
    check_hinted_access<Access::kRead>(address, bytes, __builtin_return_address(0));
  }
  std::memcpy(value, address, bytes);
}

void store_global(void* address, const void* value, std::size_t bytes) {
  check_hinted_access<Access::kWrite>(address, bytes, __builtin_return_address(0));
  std::memcpy(address, value, bytes);
}

}  // namespace hornbeam::emulator
