#pragma once

#include "params/params.h"

namespace hornbeam {

struct Device {
  bool is_cuda = false;
  int ordinal = 0;
};

// Throws unless the device that params.device names can be used.
Device usable_device(const Params& params);

int thread_count(const Params& params);

}  // namespace hornbeam
