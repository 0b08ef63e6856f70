// Atomics and fences, on exactly the integer types that CUDA has. Floating-point atomics are left
// out on purpose: their result depends on the order of threads.
#pragma once

int atomicAdd(int* address, int value);
unsigned atomicAdd(unsigned* address, unsigned value);
unsigned long long atomicAdd(unsigned long long* address, unsigned long long value);

int atomicSub(int* address, int value);
unsigned atomicSub(unsigned* address, unsigned value);

int atomicExch(int* address, int value);
unsigned atomicExch(unsigned* address, unsigned value);
unsigned long long atomicExch(unsigned long long* address, unsigned long long value);

int atomicCAS(int* address, int expected, int value);
unsigned atomicCAS(unsigned* address, unsigned expected, unsigned value);
unsigned long long atomicCAS(unsigned long long* address, unsigned long long expected,
                             unsigned long long value);

unsigned atomicInc(unsigned* address, unsigned value);
unsigned atomicDec(unsigned* address, unsigned value);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HORNBEAM_EMULATOR_ATOMICS(T) \
  T atomicMin(T* address, T value);  \
  T atomicMax(T* address, T value);  \
  T atomicAnd(T* address, T value);  \
  T atomicOr(T* address, T value);   \
  T atomicXor(T* address, T value);
// NOLINTEND(bugprone-macro-parentheses)

HORNBEAM_EMULATOR_ATOMICS(int)
HORNBEAM_EMULATOR_ATOMICS(unsigned)
HORNBEAM_EMULATOR_ATOMICS(long long)
HORNBEAM_EMULATOR_ATOMICS(unsigned long long)

#undef HORNBEAM_EMULATOR_ATOMICS

void __threadfence();
void __threadfence_block();
void __threadfence_system();
