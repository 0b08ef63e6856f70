#include "base/thread.h"

#include <pthread.h>

#include <exception>
#include <system_error>
#include <utility>

#include "base/buffer.h"
#include "base/scratch.h"

namespace hornbeam {
namespace {

// Large enough to go straight back to the system.
constexpr size_t kReserveBytes = size_t{2} << 20;

size_t stack_bytes() {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  size_t bytes = 0;
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  return bytes;
}

}  // namespace

// In a library that was loaded at run time, a thread's first exception allocates its thread-local
// data, and the process aborts if that fails. So the thread does it first, in room kept for it.
std::thread start_thread(std::function<void()> work) {
  const ScratchScope in_memory(nullptr);
  try {
    return std::thread(
        [reserve = allocate_memory(kReserveBytes), work = std::move(work)]() mutable {
          reserve.reset();
          [[maybe_unused]] const volatile int touched = std::uncaught_exceptions();
          const ScratchScope touches_our_own(nullptr);
          work();
        });
  } catch (const std::system_error&) {
    // The error code is the same for no stack as for too many threads. This throws for the first.
    allocate_memory(stack_bytes() + 2 * kReserveBytes);
    throw;
  }
}

}  // namespace hornbeam
