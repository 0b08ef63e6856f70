// The order of events within one launch: which earlier accesses the running thread may rely on.
//
// Threads take turns, so one clock dates every access. An earlier access is ordered before the
// present if barriers and __syncwarp calls lead from one to the other, or if a fence and then an
// atomic follow it, and a later atomic on the same address precedes the present.
#pragma once

#include <cstdint>

#include "runtime.h"

namespace hornbeam::emulator {

// A time, with the number of the thread that ran then in its low bits. Never repeats.
using Stamp = std::uint64_t;

inline unsigned thread_of(Stamp stamp) { return stamp % kMaxBlockThreads; }

struct Clock {
  void tick() { now += kMaxBlockThreads; }
  void hand_to(unsigned thread) { now = (now / kMaxBlockThreads + 1) * kMaxBlockThreads + thread; }

  Stamp now = 0;
  Stamp launch_start = 0;
  Stamp block_start = 0;
  Stamp barrier = 0;  // The block's latest, or else its start.
};

inline constinit Clock device_clock;

// The cases of ordering that need no search. All is settled before `floor`: the start of the launch
// for global memory, the latest barrier for shared memory.
inline bool is_settled(Stamp earlier, Stamp floor) {
  const Clock& clock = device_clock;
  return earlier < floor ||
         (earlier >= clock.block_start &&
          (earlier < clock.barrier || thread_of(earlier) == thread_of(clock.now)));
}

// The full test, for an access of the current launch.
bool is_ordered_before_now(Stamp earlier);

// The linear index of the block that ran at this time in the current launch.
std::uint64_t block_of(Stamp stamp);

void note_launch_start();
void note_block_start(std::uint64_t linear_index);
void note_barrier();
void note_warp_sync(unsigned warp, unsigned mask);
void note_fence(bool device_wide);

// Call it before the atomic is stamped. If it returns true, tick the clock afterwards.
bool note_atomic(const void* address, bool in_shared_memory);

}  // namespace hornbeam::emulator
