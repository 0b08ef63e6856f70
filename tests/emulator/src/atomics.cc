// One device thread runs at a time, so an atomic is a plain update that the checks know as atomic.
#include "emulator/cuda/atomics.h"

#include <type_traits>

#include "access_checks.h"
#include "scheduler.h"
#include "timeline.h"

namespace hornbeam::emulator {
namespace {

// Inlined, so that the return address is the kernel's.
template <typename T, typename Change>
[[gnu::always_inline]] inline T update(T* address, Change change) {
  const void* code = __builtin_return_address(0);
  if (offset_from(nullptr, address) % sizeof(T) != 0) fail_misaligned(address, sizeof(T), code);
  if (is_watched()) check_access<Access::kAtomic>(address, sizeof(T), code);
  const T old = *address;
  *address = static_cast<T>(change(old));
  return old;
}

// Signed atomics wrap around.
template <typename T>
auto wrapping(T value) {
  return static_cast<std::make_unsigned_t<T>>(value);
}

void fence(bool device_wide) {
  if (!is_watched()) return;
  const EmulatorScope scope;
  note_fence(device_wide);
}

}  // namespace
}  // namespace hornbeam::emulator

using hornbeam::emulator::update;
using hornbeam::emulator::wrapping;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_ATOMIC(name, T, new_value)                                      \
  T name(T* address, T value) {                                                \
    return update(address, [=]([[maybe_unused]] T old) { return new_value; }); \
  }

#define DEFINE_ADD_AND_SWAPS(T)                                                   \
  DEFINE_ATOMIC(atomicAdd, T, wrapping(old) + wrapping(value))                    \
  DEFINE_ATOMIC(atomicExch, T, value)                                             \
  T atomicCAS(T* address, T expected, T value) {                                  \
    return update(address, [=](T old) { return old == expected ? value : old; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define DEFINE_EXTREMES_AND_BITS(T)                      \
  DEFINE_ATOMIC(atomicMin, T, value < old ? value : old) \
  DEFINE_ATOMIC(atomicMax, T, value > old ? value : old) \
  DEFINE_ATOMIC(atomicAnd, T, (old & value))             \
  DEFINE_ATOMIC(atomicOr, T, old | value)                \
  DEFINE_ATOMIC(atomicXor, T, old ^ value)

DEFINE_ADD_AND_SWAPS(int)
DEFINE_ADD_AND_SWAPS(unsigned)
DEFINE_ADD_AND_SWAPS(unsigned long long)
DEFINE_EXTREMES_AND_BITS(int)
DEFINE_EXTREMES_AND_BITS(unsigned)
DEFINE_EXTREMES_AND_BITS(long long)
DEFINE_EXTREMES_AND_BITS(unsigned long long)
DEFINE_ATOMIC(atomicSub, int, wrapping(old) - wrapping(value))
DEFINE_ATOMIC(atomicSub, unsigned, old - value)
DEFINE_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
DEFINE_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)

void __threadfence() { hornbeam::emulator::fence(true); }
void __threadfence_system() { hornbeam::emulator::fence(true); }
void __threadfence_block() { hornbeam::emulator::fence(false); }
