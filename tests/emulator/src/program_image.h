// Facts about the running program's own code and constants.
#pragma once

#include <cstddef>
#include <string>

namespace hornbeam::emulator {

// The demangled name of the function that starts at `entry`; its location if the file is stripped.
std::string function_name(const void* entry);

// "file+0xoffset", for addr2line.
std::string code_location(const void* address);

// Whether these bytes are constants that the compiler placed in a read-only segment.
bool is_program_constant(const void* address, std::size_t bytes);

// The thread limit that a kernel's __launch_bounds__ declares, or 0 if it has none.
unsigned declared_launch_bound(const void* kernel);

}  // namespace hornbeam::emulator
