#include "collectives.h"

#include <array>
#include <bit>
#include <cstdio>
#include <string>

#include "emulator/cuda/collectives.h"
#include "scheduler.h"
#include "timeline.h"

namespace hornbeam::emulator {
namespace {

// What a waiting lane brought to a warp operation, and what it takes away.
struct Lane {
  std::uint64_t value;
  std::uint64_t result;
  const char* file;
  int line;
  unsigned mask;
  unsigned source;  // The lane that a shuffle reads.
  WarpOperation operation;
};

struct Warp {
  unsigned waiting;
  std::array<Lane, kWarpLanes> lanes;
};

struct Barrier {
  unsigned arrived;
  int votes;
  unsigned first_thread;
  const char* file;
  int line;
};

constinit std::array<Warp, kMaxBlockThreads / kWarpLanes> warps{};
constinit Barrier barrier{};
constinit int votes_at_last_barrier = 0;

std::string describe_site(const char* file, int line) {
  return std::string(file) + ":" + std::to_string(line);
}

std::string describe(const Lane& lane) {
  char mask[16];
  std::snprintf(mask, sizeof(mask), "0x%08x", lane.mask);
  return "the warp operation with mask " + std::string(mask) + " at " +
         describe_site(lane.file, lane.line);
}

template <typename Visit>
void for_each_lane(unsigned mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

// A shuffle that would leave its segment of `width` lanes returns the caller's own value.
unsigned source_lane(WarpOperation operation, unsigned lane, unsigned argument, unsigned width) {
  const unsigned first = lane & ~(width - 1);
  const unsigned step = argument % kWarpLanes;
  switch (operation) {
    case WarpOperation::kIndex:
      return first + (argument & (width - 1));
    case WarpOperation::kUp:
      return lane >= first + step ? lane - step : lane;
    case WarpOperation::kDown:
      return lane + step < first + width ? lane + step : lane;
    case WarpOperation::kXor:
      return (lane ^ step) < first + width ? lane ^ step : lane;
    default:
      return lane;
  }
}

// A lane that waits under another mask may yet finish that operation and then join this one.
bool have_all_arrived(const Warp& warp, unsigned mask) {
  if ((warp.waiting & mask) != mask) return false;
  bool same_mask = true;
  for_each_lane(mask, [&](unsigned lane) { same_mask &= warp.lanes[lane].mask == mask; });
  return same_mask;
}

unsigned lanes_holding(const Warp& warp, unsigned mask, std::uint64_t value) {
  unsigned holders = 0;
  for_each_lane(
      mask, [&](unsigned lane) { holders |= unsigned{warp.lanes[lane].value == value} << lane; });
  return holders;
}

void complete_operation(unsigned warp_index, const Lane& last) {
  Warp& warp = warps[warp_index];
  const unsigned mask = last.mask;
  const WarpOperation operation = last.operation;
  const unsigned ballot = operation == WarpOperation::kBallot ? lanes_holding(warp, mask, 1) : 0;
  std::array<std::uint16_t, kWarpLanes> threads;
  std::size_t count = 0;
  for_each_lane(mask, [&](unsigned index) {
    Lane& lane = warp.lanes[index];
    if (lane.operation != operation ||
        (lane.line != last.line && operation != WarpOperation::kSync)) {
      fail_kernel(cudaErrorLaunchFailure, "wrong mask: " + describe(last) + " meets lane " +
                                              std::to_string(index) + " in " + describe(lane));
    }
    if (operation == WarpOperation::kBallot) {
      lane.result = ballot;
    } else if (operation == WarpOperation::kMatch) {
      lane.result = lanes_holding(warp, mask, lane.value);
    } else {
      lane.result = (mask >> lane.source & 1) ? warp.lanes[lane.source].value
                                              : std::uint64_t{kPoison} << 32 | kPoison;
    }
    threads[count++] = static_cast<std::uint16_t>(warp_index * kWarpLanes + index);
  });
  // Shuffles and votes exchange registers; only __syncwarp orders memory.
  if (operation == WarpOperation::kSync) note_warp_sync(warp_index, mask);
  warp.waiting &= ~mask;
  wake({threads.data(), count});
}

std::string whereabouts(unsigned thread) {
  const Warp& warp = warps[thread / kWarpLanes];
  const unsigned lane = thread % kWarpLanes;
  if (thread >= running.launch->threads) return "is beyond the end of the block";
  if (has_exited(thread)) return "has exited";
  if (warp.waiting >> lane & 1) return "waits in " + describe(warp.lanes[lane]);
  return "waits at the barrier at " + describe_site(barrier.file, barrier.line);
}

[[noreturn]] void fail_stuck_warp(unsigned warp_index) {
  const Warp& warp = warps[warp_index];
  const unsigned first_thread = warp_index * kWarpLanes;
  const auto stuck = static_cast<unsigned>(std::countr_zero(warp.waiting));
  const unsigned mask = warp.lanes[stuck].mask;
  unsigned absent = 0;
  for_each_lane(mask, [&](unsigned lane) {
    if (!(warp.waiting >> lane & 1) || warp.lanes[lane].mask != mask) absent = lane;
  });
  fail_thread(first_thread + stuck, cudaErrorLaunchFailure,
              "wrong mask: " + describe(warp.lanes[stuck]) + " names lane " +
                  std::to_string(absent) + ", which " + whereabouts(first_thread + absent));
}

}  // namespace

int meet_block(bool vote, CallSite site) {
  const EmulatorScope scope;
  if (barrier.arrived == 0) barrier = {0, 0, running.index, site.file, site.line};
  if (site.line != barrier.line) {
    fail_kernel(cudaErrorLaunchFailure,
                "divergent barrier at " + describe_site(site.file, site.line) + ": thread " +
                    std::to_string(barrier.first_thread) + " " + whereabouts(barrier.first_thread));
  }
  barrier.votes += vote;
  if (++barrier.arrived == running.launch->threads) {
    votes_at_last_barrier = barrier.votes;
    barrier.arrived = 0;
    note_barrier();
    wake_block();
  }
  wait_to_be_woken();
  return votes_at_last_barrier;
}

std::uint64_t meet_warp(WarpOperation operation, unsigned mask, std::uint64_t value,
                        unsigned argument, int width, CallSite site) {
  const EmulatorScope scope;
  const unsigned warp_index = running.index / kWarpLanes;
  const unsigned index = running.index % kWarpLanes;
  const auto segment = static_cast<unsigned>(width);
  Warp& warp = warps[warp_index];
  Lane& lane = warp.lanes[index];
  lane = {value,    0, site.file, site.line, mask, source_lane(operation, index, argument, segment),
          operation};
  if (!(mask >> index & 1)) {
    fail_kernel(cudaErrorLaunchFailure, "wrong mask: " + describe(lane) + " omits its own caller");
  }
  if (segment > kWarpLanes || segment == 0 || (segment & (segment - 1)) != 0) {
    fail_kernel(cudaErrorLaunchFailure,
                "the width of " + describe(lane) + " is not a power of two up to 32");
  }
  warp.waiting |= 1u << index;
  if (have_all_arrived(warp, mask)) complete_operation(warp_index, lane);
  wait_to_be_woken();
  return lane.result;
}

void reset_collectives() {
  barrier.arrived = 0;
  for (Warp& warp : warps) warp.waiting = 0;
}

void fail_deadlocked_block() {
  for (unsigned warp = 0; warp < warps.size(); ++warp) {
    if (warps[warp].waiting != 0) fail_stuck_warp(warp);
  }
  unsigned absent = 0;
  while (!has_exited(absent)) ++absent;
  fail_thread(barrier.first_thread, cudaErrorLaunchFailure,
              "divergent barrier at " + describe_site(barrier.file, barrier.line) + ": thread " +
                  std::to_string(absent) + " has exited");
}

}  // namespace hornbeam::emulator
