#pragma once

#include <cstdint>

namespace hornbeam {

// Whether this thread's floats and doubles already round, underflow and trap as under a Workers.
// Asking takes a few cycles, where setting and restoring them takes hundreds.
inline bool has_default_arithmetic() {
#if defined(__x86_64__)
  constexpr uint32_t kStatusFlags = 0x3f;
  constexpr uint32_t kEveryTrapMasked = 0x1f80;
  uint32_t control = 0;
  asm volatile("stmxcsr %0" : "=m"(control));
  return (control & ~kStatusFlags) == kEveryTrapMasked;
#elif defined(__aarch64__)
  uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return control == 0;
#else
  return false;
#endif
}

}  // namespace hornbeam
