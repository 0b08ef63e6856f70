#pragma once

#include <cstdint>
#include <span>

namespace hornbeam {

// Where rows stand in the caller's whole set, which keys every random choice of rows. They keep
// their numbers in a part that is held out, and on the member of a cluster that has them.
struct RowNumbers {
  std::span<const uint32_t> listed;  // Ascending. Empty if the rows simply count from zero.

  uint32_t operator[](int64_t row) const {
    return listed.empty() ? static_cast<uint32_t>(row) : listed[row];
  }
};

}  // namespace hornbeam
