#include "cpu/tally.h"

#include <algorithm>
#include <array>
#include <utility>

namespace hornbeam::cpu {
namespace {

using WideCell = VectorType<int64_t, 2>::Type;

template <class Cell>
HB_INLINE void prefetch(const uint8_t* codes, size_t row_bytes, const Cell* cells, size_t row) {
  __builtin_prefetch(codes + row * row_bytes);
  __builtin_prefetch(cells + row);
}

template <class Cell, class AddRow>
HB_INLINE void for_each_row(const PanelView& panel, RowRun rows, const Cell* cells,
                            AddRow add_row) {
  const uint8_t* codes = panel.codes;
  const size_t row_bytes = size_t{1} << panel.row_shift;
  if (rows.are_consecutive) {
    const size_t end = *rows.first + rows.count;
    for (size_t row = *rows.first; row != end; ++row) add_row(codes + row * row_bytes, cells[row]);
    return;
  }
  for (const uint32_t* row = rows.first; row != rows.first + rows.count; ++row) {
    prefetch(codes, row_bytes, cells, row[RowTally::kRowsAhead]);
    add_row(codes + *row * row_bytes, cells[*row]);
  }
}

// An address of the form register plus constant is cheaper to update than an indexed one.
template <class Cell>
HB_INLINE Cell* in_register(Cell* address) {
  asm("" : "+r"(address));
  return address;
}

template <class Cell, size_t kWidth, bool kAdjacent>
void tally_bytes(const PanelView& panel, RowRun rows, const Cell* cells, Cell* tally) {
  const std::array<uint8_t, kPanelBytes> positions = panel.positions;
  for_each_row(panel, rows, cells, [&](const uint8_t* codes, Cell cell) {
#pragma GCC unroll 32
    for (size_t i = 0; i < kWidth; ++i) {
      in_register(tally + codes[kAdjacent ? i : positions[i]])[i * kByteTallyCells] += cell;
    }
  });
}

template <class Cell>
void tally_shorts(const PanelView& panel, RowRun rows, const Cell* cells, Cell* tally) {
  const int32_t width = panel.width;
  for_each_row(panel, rows, cells, [&](const uint8_t* bytes, Cell cell) {
    const auto* codes = reinterpret_cast<const uint16_t*>(bytes);
#pragma GCC unroll 4
    for (int32_t i = 0; i < width; ++i) {
      tally[panel.tally_cells[i] + codes[panel.positions[i]]] += cell;
    }
  });
}

template <class Cell, bool kAdjacent, size_t... kIndex>
constexpr auto byte_loops(std::index_sequence<kIndex...> /*widths*/) {
  return std::array{&tally_bytes<Cell, kIndex + 1, kAdjacent>...};
}

template <class Cell>
void tally_cells(const PanelView& panel, RowRun rows, const Cell* cells, Cell* tally) {
  static constexpr auto kWidths = std::make_index_sequence<kPanelBytes>();
  static constexpr auto kAdjacentLoops = byte_loops<Cell, true>(kWidths);
  static constexpr auto kScatteredLoops = byte_loops<Cell, false>(kWidths);
  if (panel.code_bytes == 2) return tally_shorts(panel, rows, cells, tally);
  const int32_t last = panel.width - 1;
  const auto& loops = panel.positions[last] == last ? kAdjacentLoops : kScatteredLoops;
  loops[last](panel, rows, cells, tally);
}

}  // namespace

void RowTally::add(std::span<const uint32_t> rows) {
  has_rows_ |= !rows.empty();
  if (rows.size() > kRowsAhead && rows.back() - rows.front() + 1 == rows.size()) {
    return tally({rows.data(), rows.size(), true});
  }
  for (size_t i = 0; i < rows.size() && size_ + i < kRowsAhead; ++i) {
    prefetch(panel_.codes, size_t{1} << panel_.row_shift, cells_, rows[i]);
  }
  while (!rows.empty()) {
    const size_t taken = std::min(rows.size(), kBatch + kRowsAhead - size_);
    std::copy_n(rows.begin(), taken, queue_.begin() + size_);
    rows = rows.subspan(taken);
    size_ += taken;
    if (size_ < kBatch + kRowsAhead) return;
    tally({queue_.data(), kBatch});
    std::copy_n(queue_.begin() + kBatch, kRowsAhead, queue_.begin());
    size_ = kRowsAhead;
  }
}

bool RowTally::finish() {
  if (size_ == 0) return has_rows_;
  std::fill_n(queue_.begin() + size_, kRowsAhead, queue_[size_ - 1]);
  tally({queue_.data(), size_});
  return true;
}

void RowTally::tally(RowRun rows) const {
  if (wide_) {
    tally_cells(panel_, rows, reinterpret_cast<const WideCell*>(cells_),
                reinterpret_cast<WideCell*>(tally_));
  } else {
    tally_cells(panel_, rows, cells_, tally_);
  }
}

}  // namespace hornbeam::cpu
