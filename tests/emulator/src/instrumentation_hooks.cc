// The functions that GCC calls under -fsanitize=thread,alignment. No sanitizer library is linked:
// these take its place. Host code in a .cu file calls them too, and passes straight through.
#include <cstddef>
#include <cstdint>

#include "access_checks.h"
#include "scheduler.h"

namespace hornbeam::emulator {
namespace {

template <Access kAccess>
[[gnu::always_inline]] inline void observe(const void* address, std::size_t bytes) {
  if (is_watched()) check_access<kAccess>(address, bytes, __builtin_return_address(0));
}

// What the compiler knows about a pointer whose alignment it found wanting.
struct TypeMismatch {
  const char* file;
  std::uint32_t line;
  std::uint32_t column;
  const void* type;
  std::uint8_t log2_alignment;
};

}  // namespace

#define DEFINE_ACCESS_HOOKS(bytes)                                                         \
  void __tsan_read##bytes(const void* address) { observe<Access::kRead>(address, bytes); } \
  void __tsan_write##bytes(const void* address) { observe<Access::kWrite>(address, bytes); }

// The instrumentation also reroutes host code's std::atomic operations, which must still happen.
#define DEFINE_UPDATE_HOOK(bits, T, name, builtin)                    \
  T __tsan_atomic##bits##_##name(volatile T* address, T value, int) { \
    return builtin(address, value, __ATOMIC_SEQ_CST);                 \
  }

#define DEFINE_COMPARE_HOOK(bits, T, name)                                                 \
  bool __tsan_atomic##bits##_##name(volatile T* address, T* expected, T value, int, int) { \
    return __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST,  \
                                       __ATOMIC_SEQ_CST);                                  \
  }

#define DEFINE_ATOMIC_HOOKS(bits, T)                                    \
  T __tsan_atomic##bits##_load(const volatile T* address, int) {        \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                  \
  }                                                                     \
  void __tsan_atomic##bits##_store(volatile T* address, T value, int) { \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                 \
  }                                                                     \
  DEFINE_UPDATE_HOOK(bits, T, exchange, __atomic_exchange_n)            \
  DEFINE_UPDATE_HOOK(bits, T, fetch_add, __atomic_fetch_add)            \
  DEFINE_UPDATE_HOOK(bits, T, fetch_sub, __atomic_fetch_sub)            \
  DEFINE_UPDATE_HOOK(bits, T, fetch_and, __atomic_fetch_and)            \
  DEFINE_UPDATE_HOOK(bits, T, fetch_or, __atomic_fetch_or)              \
  DEFINE_UPDATE_HOOK(bits, T, fetch_xor, __atomic_fetch_xor)            \
  DEFINE_COMPARE_HOOK(bits, T, compare_exchange_strong)                 \
  DEFINE_COMPARE_HOOK(bits, T, compare_exchange_weak)

extern "C" {

DEFINE_ACCESS_HOOKS(1)
DEFINE_ACCESS_HOOKS(2)
DEFINE_ACCESS_HOOKS(4)
DEFINE_ACCESS_HOOKS(8)
DEFINE_ACCESS_HOOKS(16)

void __tsan_read_range(const void* address, std::size_t bytes) {
  observe<Access::kRead>(address, bytes);
}

void __tsan_write_range(const void* address, std::size_t bytes) {
  observe<Access::kWrite>(address, bytes);
}

DEFINE_ATOMIC_HOOKS(8, std::uint8_t)
DEFINE_ATOMIC_HOOKS(16, std::uint16_t)
DEFINE_ATOMIC_HOOKS(32, std::uint32_t)
DEFINE_ATOMIC_HOOKS(64, std::uint64_t)

void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}
void __tsan_vptr_update(void*, void*) {}
void __tsan_init() {}

// This sees the type that the source names, even where the optimiser splits a vector into scalars.
void __ubsan_handle_type_mismatch_v1(const void* details, const void* address) {
  if (!is_device_thread()) return;
  const std::size_t alignment = std::size_t{1}
                                << static_cast<const TypeMismatch*>(details)->log2_alignment;
  fail_misaligned(address, alignment, __builtin_return_address(0));
}

}  // extern "C"

}  // namespace hornbeam::emulator
