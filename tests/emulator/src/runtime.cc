#include "runtime.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace hornbeam::emulator {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// As with the real driver, a child forked after the first call cannot use the device.
bool is_forked_child() {
  static const pid_t first_user = getpid();
  return getpid() != first_user;
}

cudaError_t run_locked(const char* name, CallKind kind, const std::function<void()>& body) {
  Runtime& state = runtime();
  const std::lock_guard lock(state.mutex);
  if (state.settings.device.driver != Driver::kCurrent) return cudaErrorInsufficientDriver;
  if (state.settings.device.count == 0) return cudaErrorNoDevice;
  if (kind == CallKind::kWork && state.fault != cudaSuccess) return state.fault;
  if (kind == CallKind::kWork || kind == CallKind::kCleanup) bind_context();
  try {
    body();
  } catch (const CallError& error) {
    if (!error.misuse.empty()) record_violation(std::string(name) + ": " + error.misuse);
    return error.code;
  }
  return kind == CallKind::kInquiry ? cudaSuccess : state.fault;
}

}  // namespace

Settings Settings::from_environment() {
  Settings settings;
  settings.checks.accesses = environment("HORNBEAM_EMULATOR_CHECKS") != "0";
  const std::string_view order = environment("HORNBEAM_EMULATOR_ORDER");
  if (order == "reverse") {
    settings.order = Order::kReverse;
  } else if (order == "random") {
    settings.order = Order::kRandom;
  } else if (!order.empty() && order != "forward") {
    std::fputs("HORNBEAM_EMULATOR_ORDER must be forward, reverse or random\n", stderr);
    std::abort();
  }
  return settings;
}

// Never destroyed, like the emulator's other tables: static destructors may still call CUDA.
Runtime& runtime() {
  static Runtime* const state = new Runtime;
  return *state;
}

HostThread& host_thread() {
  thread_local HostThread thread;
  return thread;
}

void bind_context() {
  host_thread().has_context = true;
  runtime().contexts.insert(host_thread().device);
}

cudaError_t api_call(const char* name, CallKind kind, const std::function<void()>& body) {
  // Checked before locking, since a thread that the fork left behind may hold the lock.
  const cudaError_t result =
      is_forked_child() ? cudaErrorInitializationError : run_locked(name, kind, body);
  if (result != cudaSuccess && result != cudaErrorNotReady) host_thread().last_error = result;
  return result;
}

void record_violation(const std::string& message) {
  std::fprintf(stderr, "CUDA emulator: %s\n", message.c_str());
  runtime().violations.push_back(message);
}

}  // namespace hornbeam::emulator
