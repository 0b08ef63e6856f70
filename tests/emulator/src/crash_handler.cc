#include "crash_handler.h"

#include <signal.h>
#include <unistd.h>

#include <string_view>

#include "device_memory.h"
#include "scheduler.h"

namespace hornbeam::emulator {
namespace {

struct sigaction previous_action;

void handle_crash(int signal, siginfo_t* details, void*) {
  if (is_device_thread()) {
    const EmulatorScope scope;
    fail_kernel(cudaErrorIllegalAddress, "an access to memory that is not mapped");
  }
  if (arena.contains(details->si_addr)) {
    constexpr std::string_view kMessage = "CUDA emulator: host code touched device memory\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  }
  // A real fault recurs on return; a signal that a program sent has to be sent again.
  sigaction(signal, &previous_action, nullptr);
  if (details->si_code <= 0) raise(signal);
}

}  // namespace

void install_crash_handler() {
  static bool installed = false;
  if (installed) return;
  installed = true;
  struct sigaction action = {};
  action.sa_sigaction = handle_crash;
  // A failed kernel leaves the handler by switching stacks, so the signal must stay unblocked.
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGSEGV, &action, &previous_action);
}

}  // namespace hornbeam::emulator
