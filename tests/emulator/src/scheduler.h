// Runs a grid: one block at a time, with a fiber for each thread that has to wait.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "fiber.h"
#include "pages.h"
#include "runtime.h"

// The dynamic shared memory of the running block.
extern unsigned char hornbeam_shared_memory[];

namespace hornbeam::emulator {

struct KernelLaunch {
  const void* kernel;
  void (*invoke)(const void* closure);
  std::vector<std::max_align_t> closure;
  dim3 grid;
  unsigned threads;
  std::size_t shared_bytes;
  int device;
};

// A failure is left in `runtime().fault`.
void run_kernel(const KernelLaunch& launch);

struct RunningThread {
  const KernelLaunch* launch = nullptr;
  Checks checks;
  unsigned index = 0;
  // Host threads read these two as well, and find that they are not on this stack.
  std::atomic<std::byte*> stack = nullptr;
  std::atomic<std::size_t> watched_bytes = 0;  // Of the stack; 0 while accesses go unchecked.
};

inline constinit RunningThread running;

// Whether the caller is kernel code whose accesses are to be checked.
[[gnu::always_inline]] inline bool is_watched() {
  return offset_from(running.stack.load(std::memory_order_relaxed), __builtin_frame_address(0)) <
         running.watched_bytes.load(std::memory_order_relaxed);
}

inline bool is_device_thread() { return is_on_fiber_stack(__builtin_frame_address(0)); }

// Suspends checking while the emulator works on a fiber. The linker may have given it instrumented
// copies of standard-library templates, whose accesses would look like the kernel's.
class EmulatorScope {
 public:
  EmulatorScope() : watched_bytes_(running.watched_bytes.load(std::memory_order_relaxed)) {
    running.watched_bytes.store(0, std::memory_order_relaxed);
  }
  EmulatorScope(const EmulatorScope&) = delete;
  EmulatorScope& operator=(const EmulatorScope&) = delete;
  ~EmulatorScope() { running.watched_bytes.store(watched_bytes_, std::memory_order_relaxed); }

 private:
  std::size_t watched_bytes_;
};

// The functions below are for device threads, inside an EmulatorScope.

// Gives the turn away, until `wake` has named this thread and its turn comes.
void wait_to_be_woken();

// `threads` is in ascending order, and may include the caller.
void wake(std::span<const std::uint16_t> threads);
void wake_block();

bool has_exited(unsigned thread);

// Reports `cause` with the kernel's name, block and thread, and abandons the launch.
[[noreturn]] void fail_kernel(cudaError_t error, std::string cause);
[[noreturn]] void fail_thread(unsigned thread, cudaError_t error, std::string cause);

std::string describe_block(std::uint64_t linear_index);

}  // namespace hornbeam::emulator
