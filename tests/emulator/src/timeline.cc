#include "timeline.h"

#include <algorithm>
#include <array>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace hornbeam::emulator {
namespace {

constexpr int kNone = -1;

struct WarpSync {
  Stamp stamp;
  unsigned mask;
};

struct Fence {
  Stamp stamp;
  bool device_wide;
  int previous;  // By the same thread.
};

// An atomic that may pass order from one thread to another.
struct Signal {
  const void* address;
  Stamp stamp;
  int previous;  // On the same address.
};

// One block's synchronisation. Every list is in order of time.
struct BlockLog {
  BlockLog() { latest_fence.fill(kNone); }

  bool orders(Stamp earlier, Stamp later) const;
  bool warp_syncs_order(Stamp earlier, Stamp later) const;
  bool has_fence_between(Stamp access, Stamp signal, bool device_wide) const;
  bool releases(Stamp access, const void* address, Stamp before, bool device_wide) const;

  std::vector<Stamp> barriers;
  std::array<std::vector<WarpSync>, kMaxBlockThreads / kWarpLanes> warp_syncs;
  std::vector<Fence> fences;
  std::array<int, kMaxBlockThreads> latest_fence;
  std::vector<Signal> signals;
  std::unordered_map<const void*, int> latest_signal;
};

// Whether program order, barriers and __syncwarp calls lead from one event to the other.
bool BlockLog::orders(Stamp earlier, Stamp later) const {
  if (earlier > later) return false;
  if (thread_of(earlier) == thread_of(later)) return true;
  const auto barrier = std::ranges::upper_bound(barriers, earlier);
  return (barrier != barriers.end() && *barrier < later) || warp_syncs_order(earlier, later);
}

bool BlockLog::warp_syncs_order(Stamp earlier, Stamp later) const {
  const unsigned warp = thread_of(earlier) / kWarpLanes;
  if (warp != thread_of(later) / kWarpLanes) return false;
  const std::vector<WarpSync>& syncs = warp_syncs[warp];
  unsigned informed = 1u << thread_of(earlier) % kWarpLanes;
  for (auto sync = std::ranges::upper_bound(syncs, earlier, {}, &WarpSync::stamp);
       sync != syncs.end() && sync->stamp < later; ++sync) {
    if ((sync->mask & informed) != 0) informed |= sync->mask;
    if (informed >> thread_of(later) % kWarpLanes & 1) return true;
  }
  return false;
}

bool BlockLog::has_fence_between(Stamp access, Stamp signal, bool device_wide) const {
  const auto separates = [&](const Fence& fence) {
    return (fence.device_wide || !device_wide) && orders(access, fence.stamp) &&
           orders(fence.stamp, signal);
  };
  // Nearly always one of the two threads made the fence, which spares the full search.
  for (const unsigned thread : {thread_of(access), thread_of(signal)}) {
    for (int index = latest_fence[thread]; index != kNone && fences[index].stamp > access;
         index = fences[index].previous) {
      if (separates(fences[index])) return true;
    }
  }
  return std::ranges::any_of(fences, separates);
}

// Whether this block published `access` through an atomic on `address`, earlier than `before`.
bool BlockLog::releases(Stamp access, const void* address, Stamp before, bool device_wide) const {
  const auto latest = latest_signal.find(address);
  if (latest == latest_signal.end()) return false;
  for (int index = latest->second; index != kNone && signals[index].stamp >= access;
       index = signals[index].previous) {
    const Stamp signal = signals[index].stamp;
    if (signal >= before) continue;
    // Atomics on one address are ordered among themselves, so the last block may reset a counter.
    if (signal == access || has_fence_between(access, signal, device_wide)) return true;
  }
  return false;
}

struct Block {
  Stamp start;
  std::uint64_t linear_index;
  std::unique_ptr<BlockLog> log;  // Kept for a finished block only if it made a fence.
};

struct LaunchLog {
  std::vector<Block> blocks;
  std::unique_ptr<BlockLog> current = std::make_unique<BlockLog>();
  std::unordered_set<const void*> released_addresses;
  std::size_t useful_signal = 0;  // In `current`: the one that last explained an access.
};

LaunchLog& launch_log() {
  static LaunchLog* const log = new LaunchLog;
  return *log;
}

std::vector<Block>::const_iterator block_running_at(Stamp stamp) {
  return std::ranges::upper_bound(launch_log().blocks, stamp, {}, &Block::start) - 1;
}

bool is_acquired_directly(Stamp access, const BlockLog& source) {
  LaunchLog& launch = launch_log();
  const BlockLog& current = *launch.current;
  const auto acquires = [&](std::size_t index) {
    const Signal& signal = current.signals[index];
    return current.orders(signal.stamp, device_clock.now) &&
           source.releases(access, signal.address, signal.stamp, &source != &current);
  };
  if (launch.useful_signal < current.signals.size() && acquires(launch.useful_signal)) return true;
  for (std::size_t index = current.signals.size(); index-- > 0;) {
    if (acquires(index)) {
      launch.useful_signal = index;
      return true;
    }
  }
  return false;
}

// Follows `access` through the blocks in between, as in a reduction with two levels of counters.
bool is_acquired_through_others(Stamp access, std::vector<Block>::const_iterator source) {
  const LaunchLog& launch = launch_log();
  std::unordered_set<const void*> carriers;
  const auto spread = [&](const BlockLog& log, Stamp known_since) {
    for (const Signal& signal : log.signals) {
      if (signal.stamp < known_since || carriers.contains(signal.address)) continue;
      if (signal.stamp == known_since || log.has_fence_between(known_since, signal.stamp, true)) {
        carriers.insert(signal.address);
      }
    }
  };
  spread(*source->log, access);
  for (auto block = source + 1; block != launch.blocks.end() && !carriers.empty(); ++block) {
    if (block->log == nullptr) continue;
    for (const Signal& signal : block->log->signals) {
      if (carriers.contains(signal.address)) spread(*block->log, signal.stamp);
    }
  }
  return std::ranges::any_of(launch.current->signals, [&](const Signal& signal) {
    return carriers.contains(signal.address) &&
           launch.current->orders(signal.stamp, device_clock.now);
  });
}

void retire_current_block() {
  LaunchLog& launch = launch_log();
  BlockLog& log = *launch.current;
  if (!log.fences.empty()) {
    launch.blocks.back().log = std::exchange(launch.current, std::make_unique<BlockLog>());
    return;
  }
  log.barriers.clear();
  for (std::vector<WarpSync>& syncs : log.warp_syncs) syncs.clear();
  log.signals.clear();
  log.latest_signal.clear();
}

// A stamp of its own for the running thread, later than its past accesses and before its next.
Stamp mark_event() {
  device_clock.tick();
  const Stamp event = device_clock.now;
  device_clock.tick();
  return event;
}

}  // namespace

bool is_ordered_before_now(Stamp earlier) {
  if (earlier >= device_clock.block_start) {
    const BlockLog& log = *launch_log().current;
    return log.orders(earlier, device_clock.now) || is_acquired_directly(earlier, log);
  }
  const auto block = block_running_at(earlier);
  return block->log != nullptr &&
         (is_acquired_directly(earlier, *block->log) || is_acquired_through_others(earlier, block));
}

std::uint64_t block_of(Stamp stamp) { return block_running_at(stamp)->linear_index; }

void note_launch_start() {
  retire_current_block();
  launch_log().blocks.clear();
  launch_log().released_addresses.clear();
  device_clock.launch_start = mark_event();
}

void note_block_start(std::uint64_t linear_index) {
  retire_current_block();
  device_clock.block_start = device_clock.barrier = mark_event();
  launch_log().blocks.push_back({device_clock.block_start, linear_index, nullptr});
}

void note_barrier() {
  device_clock.barrier = mark_event();
  launch_log().current->barriers.push_back(device_clock.barrier);
}

void note_warp_sync(unsigned warp, unsigned mask) {
  launch_log().current->warp_syncs[warp].push_back({mark_event(), mask});
}

void note_fence(bool device_wide) {
  BlockLog& log = *launch_log().current;
  int& latest = log.latest_fence[thread_of(device_clock.now)];
  log.fences.push_back({mark_event(), device_wide, latest});
  latest = static_cast<int>(log.fences.size()) - 1;
}

// Most atomics only count things. Log those that follow a fence, and those that may observe them.
bool note_atomic(const void* address, bool in_shared_memory) {
  LaunchLog& launch = launch_log();
  BlockLog& log = *launch.current;
  if (in_shared_memory) {
    // A barrier already orders all that a shared atomic could release from before it.
    if (log.fences.empty() || log.fences.back().stamp < device_clock.barrier) return false;
  } else if (!log.fences.empty()) {
    launch.released_addresses.insert(address);
  } else if (!launch.released_addresses.contains(address)) {
    return false;
  }
  int& latest = log.latest_signal.try_emplace(address, kNone).first->second;
  device_clock.tick();
  log.signals.push_back({address, device_clock.now, latest});
  latest = static_cast<int>(log.signals.size()) - 1;
  return true;
}

}  // namespace hornbeam::emulator
