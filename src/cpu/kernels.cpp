#include "cpu/kernels.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "base/error.h"

namespace hornbeam::cpu {

extern const Kernels kBaselineKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;

namespace {

constexpr std::array<std::string_view, 3> kNames = {"baseline", "avx2", "avx512"};

}  // namespace

InstructionSet chosen_instruction_set() {
  const char* name = std::getenv("HORNBEAM_INSTRUCTION_SET");
  if (name == nullptr || *name == '\0') return widest_instruction_set();
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) {
    refuse("HORNBEAM_INSTRUCTION_SET must be baseline, avx2 or avx512; got \"", name, '"');
  }
  return std::min(static_cast<InstructionSet>(found - kNames.begin()), widest_instruction_set());
}

const char* name_of(InstructionSet set) { return kNames[static_cast<size_t>(set)].data(); }

const Kernels& kernels_for([[maybe_unused]] InstructionSet set) {
#if defined(__x86_64__)
  if (set == InstructionSet::kAvx512) return kAvx512Kernels;
  if (set == InstructionSet::kAvx2) return kAvx2Kernels;
#endif
  return kBaselineKernels;
}

}  // namespace hornbeam::cpu
