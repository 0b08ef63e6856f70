#include "cuda/block.cuh"
#include "cuda/card_table.h"
#include "cuda/launch.cuh"
#include "cuda/tuning.h"

namespace hornbeam::cuda {
namespace {

// Where the table is stored by row, a thread's later columns are in the sectors of its first.
template <class Value>
__global__ void __launch_bounds__(kRowThreads)
    gather_kernel(const CardColumn* columns, int32_t count, int64_t first_row, int32_t rows,
                  Value* values) {
  for (int32_t row = grid_thread_index(); row < rows; row += grid_threads()) {
    for (int32_t index = 0; index < count; ++index) {
      const CardColumn& column = columns[index];
      const std::byte* element = column.data + (first_row + row) * column.stride;
      Value value = with_stored_type(column.type, [&](auto stored) {
        return static_cast<Value>(*reinterpret_cast<const decltype(stored)*>(element));
      });
      if (column.dictionary != nullptr) {
        value = static_cast<Value>(look_up(value, column.dictionary, column.levels, column.lookup));
      }
      values[int64_t{index} * rows + row] = value;
    }
  }
}

HB_INLINE int64_t stored_size(ElementType type) {
  return with_stored_type(type, [](auto stored) { return int64_t{sizeof stored}; });
}

}  // namespace

CardTable::CardTable(const Table& table, std::span<const int32_t> inputs, Workers& workers)
    : card_(describe_card(table.card)) {
  std::vector<CardColumn> columns;
  Stream stream;
  const auto upload = [&]<class T>(std::span<const T> items) {
    T* copy = arrays_.add<T>(std::ssize(items));
    stream.upload(copy, items.data(), std::ssize(items));
    return copy;
  };
  for (const int32_t input : inputs) {
    const Column& column = table.columns[input];
    const int64_t size = stored_size(column.type);
    // A misaligned load would spoil the context for the table's owner too.
    if (reinterpret_cast<uintptr_t>(column.data) % size != 0 || column.stride % size != 0) {
      refuse("an array on a card must be aligned to the size of its elements");
    }
    columns.push_back({column.data, column.stride, upload(column.dictionary),
                       std::ssize(column.dictionary) - 1, column.type, column.lookup});
  }
  columns_ = {upload(std::span<const CardColumn>(columns)), columns.size()};
  stream.wait(workers);
  check(cudaStreamSynchronize(cudaStreamLegacy), "waiting for the input");
}

template <class Value>
void CardTable::gather(int64_t first_row, int32_t rows, Value* values, Stream& stream) const {
  launch(stream.handle(), card_, {divide_up(rows, kRowThreads), 1, kRowThreads},
         gather_kernel<Value>, columns_.data(), static_cast<int32_t>(columns_.size()), first_row,
         rows, values);
}

template void CardTable::gather(int64_t, int32_t, float*, Stream&) const;
template void CardTable::gather(int64_t, int32_t, double*, Stream&) const;

}  // namespace hornbeam::cuda
