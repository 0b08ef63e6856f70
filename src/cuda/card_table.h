// A table that its owner keeps on a card.
#pragma once

#include <span>

#include "cuda/device.h"
#include "cuda/stream.h"
#include "data/table.h"

namespace hornbeam::cuda {

struct CardColumn {
  const std::byte* data;
  int64_t stride;
  const double* dictionary;  // Null if it has none.
  int64_t levels;
  ElementType type;
  Lookup lookup;
};

// Some of its columns. The card must be current.
class CardTable {
 public:
  // Waits for the work that the table's owner has queued on the default stream.
  CardTable(const Table& table, std::span<const int32_t> inputs, Workers& workers);

  // Queues a copy of those rows to `values`, by column and then by row. Value is float or double.
  template <class Value>
  void gather(int64_t first_row, int32_t rows, Value* values, Stream& stream) const;

 private:
  Card card_;
  DeviceArrays arrays_;
  std::span<const CardColumn> columns_;
};

}  // namespace hornbeam::cuda
