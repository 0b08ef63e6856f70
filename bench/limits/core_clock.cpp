// Makes every clock in a program count only its thread's time on a core, which other processes
// change far less than the time of day.
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int clock_gettime(clockid_t /*clock*/,
                                                            timespec* time) noexcept {
  return static_cast<int>(syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, time));
}
