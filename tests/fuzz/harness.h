// libFuzzer's interface.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// The harness defines these two. A finding is an exception, or a crash.
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed);

// The driver defines this one. Like the custom mutator, it returns the new size.
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);
}
// NOLINTEND(readability-identifier-naming)

namespace hornbeam::fuzz {

// How many inputs got past every check, and so were used.
int64_t inputs_accepted();

}  // namespace hornbeam::fuzz
