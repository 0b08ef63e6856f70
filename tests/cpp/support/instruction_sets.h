#pragma once

#include <cstdlib>

#include "base/processor.h"
#include "cpu/kernels.h"

namespace hornbeam::testing {

// Calls body(name) with each instruction set that this processor runs in force.
template <class Body>
void for_each_instruction_set(Body body) {
  for (int set = 0; set <= static_cast<int>(widest_instruction_set()); ++set) {
    const char* name = cpu::name_of(static_cast<InstructionSet>(set));
    setenv("HORNBEAM_INSTRUCTION_SET", name, 1);
    body(name);
  }
  unsetenv("HORNBEAM_INSTRUCTION_SET");
}

}  // namespace hornbeam::testing
