// Stands in for CUDA's header of the same name, so that .cu files compile as plain C++.
// See docs/emulator.md.
#pragma once

#include "emulator/cuda/atomics.h"
#include "emulator/cuda/collectives.h"
#include "emulator/cuda/intrinsics.h"
#include "emulator/cuda/language.h"
#include "emulator/cuda/launch.h"
#include "emulator/cuda/runtime_api.h"
#include "emulator/cuda/vector_types.h"
