#pragma once

#include <cstdint>
#include <span>

#include "cpu/panels.h"

namespace hornbeam::cpu {

// Adds each row's cell to the tally of each of its codes. This is most of a fit, and is bound by
// the processor's one load, add and store a cycle, which no vector instruction improves on.
// The rows must lie in a Buffer, because some are read ahead.
void tally_rows(const PanelView& panel, std::span<const uint32_t> rows, const int64_t* cells,
                bool wide, int64_t* tally);

}  // namespace hornbeam::cpu
