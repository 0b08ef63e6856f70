#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "cpu/panels.h"

namespace hornbeam::cpu {

struct RowRun {
  const uint32_t* first = nullptr;
  size_t count = 0;
  bool are_consecutive = false;  // As a root's are. They need neither the list nor prefetching.
};

// Adds each row's cell to the tally of each of its codes. This is most of a fit, and is bound by
// the processor's one load, add and store a cycle, which no vector instruction improves on.
// Rows pass through a queue, so that prefetching runs on from one short list into the next.
class RowTally {
 public:
  // Far enough to hide a trip to memory.
  static constexpr size_t kRowsAhead = 48;

  RowTally(const PanelView& panel, const int64_t* cells, bool wide, int64_t* tally)
      : panel_(panel), cells_(cells), wide_(wide), tally_(tally) {}

  // They must ascend.
  void add(std::span<const uint32_t> rows);
  // Returns whether there were any rows.
  bool finish();

 private:
  static constexpr size_t kBatch = 512;

  void tally(RowRun rows) const;

  const PanelView& panel_;
  const int64_t* cells_;
  bool wide_;
  int64_t* tally_;
  bool has_rows_ = false;
  size_t size_ = 0;
  std::array<uint32_t, kBatch + 2 * kRowsAhead> queue_;
};

}  // namespace hornbeam::cpu
