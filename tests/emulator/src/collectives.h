// The scheduler's view of barriers and warp operations.
#pragma once

namespace hornbeam::emulator {

// Forgets the waiting threads that a failed launch left behind.
void reset_collectives();

// Explains why no thread of the block can go on, and abandons the launch.
[[noreturn]] void fail_deadlocked_block();

}  // namespace hornbeam::emulator
