// The emulated card's limits, as its attributes report them and its launches enforce them.
#pragma once

#include "runtime.h"

namespace hornbeam::emulator {

inline constexpr unsigned kMaxGridWidth = 0x7FFFFFFF;
inline constexpr unsigned kMaxGridHeight = 65535;  // And depth.
inline constexpr int kMaxResidentBlocks = 16;
inline constexpr int kMaxResidentThreads = 1024;

}  // namespace hornbeam::emulator
