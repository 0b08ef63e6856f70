// Stacks for device threads, and the switch between them.
#pragma once

#include <cstddef>

namespace hornbeam::emulator {

inline constexpr std::size_t kStackBytes = 256 << 10;

// The lowest address of one of kMaxBlockThreads stacks, which every block reuses.
std::byte* fiber_stack(unsigned index);

// Whether `address` lies on a fiber's stack or on a guard between two.
bool is_on_fiber_stack(const void* address);

// Returns a context that starts `entry` on the given stack. `entry` must never return.
void* make_context(unsigned stack_index, void (*entry)());

// Saves the caller in `*save` and continues `resume`. Unlike swapcontext it makes no system call.
void switch_context(void** save, void* resume) asm("hornbeam_emulator_switch_context");

}  // namespace hornbeam::emulator
