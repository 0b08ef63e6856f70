#pragma once

#include <cstdint>

namespace hornbeam {

// Ordered: a processor that runs one runs those before it. The baseline is SSE2 or NEON, and
// AVX-512 includes VBMI2 (Ice Lake, Zen 4 and later).
enum class InstructionSet { kBaseline, kAvx2, kAvx512 };

InstructionSet widest_instruction_set();

// The least of the affinity mask, the control group's quota and OMP_NUM_THREADS.
int available_threads();

// Tells a forked child from the process that first used a resource.
int64_t process_id();

}  // namespace hornbeam
