#include "train/repeated_rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "math/random.h"

namespace hornbeam {
namespace {

// With fewer distinct rows, new data will be made of the same ones.
constexpr int64_t kFewestOriginals = 200;
constexpr int64_t kCopiesPerConflict = 100;

// A row's hash is the sum of these, to which zeros add nothing, whether stored or not.
uint64_t cell_hash(int64_t column, double value) {
  const uint64_t bits = std::isnan(value) ? 1 : std::bit_cast<uint64_t>(value);
  return value == 0 ? 0 : scramble(bits + 0x9e3779b97f4a7c15 * (column + 1));
}

std::vector<uint64_t> hash_rows(const Table& table, Workers& workers) {
  constexpr int64_t kTile = 1024;
  std::vector<uint64_t> hashes(table.rows);
  std::vector<int32_t> dense;
  std::vector<double> stored;
  for (int32_t index = 0; index < table.features(); ++index) {
    const Column& column = table.columns[index];
    if (!column.is_mostly_absent() || column.absent_is_missing) {
      dense.push_back(index);
      continue;
    }
    workers.check_interrupt();
    stored.resize(column.stored_rows.size());
    column.stored_values().read(0, std::span(stored));
    for (size_t i = 0; i < stored.size(); ++i)
      hashes[column.stored_rows[i]] += cell_hash(index, stored[i]);
  }
  workers.run_ranges(table.rows, kTile, [&](int64_t begin, int64_t end, int) {
    std::array<double, kTile> values;
    for (const int32_t index : dense) {
      table.columns[index].read(begin, std::span<double>(values.data(), end - begin));
      for (int64_t row = begin; row < end; ++row)
        hashes[row] += cell_hash(index, values[row - begin]);
    }
  });
  return hashes;
}

}  // namespace

std::vector<uint32_t> find_originals(const LabelledTable& set, Workers& workers) {
  constexpr uint32_t kFree = UINT32_MAX;
  const std::vector<uint64_t> hashes = hash_rows(set.table, workers);
  std::vector<uint32_t> slots(std::bit_ceil(2 * hashes.size()), kFree);
  std::vector<uint32_t> originals(hashes.size());
  int64_t distinct = 0;
  int64_t copies = 0;
  int64_t conflicts = 0;
  for (uint32_t row = 0; row < hashes.size(); ++row) {
    originals[row] = row;
    if (set.weight(row) == 0) continue;
    size_t slot = hashes[row] & (slots.size() - 1);
    while (slots[slot] != kFree && hashes[slots[slot]] != hashes[row])
      slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] == kFree) slots[slot] = row;
    originals[row] = slots[slot];
    ++(originals[row] == row ? distinct : copies);
    conflicts += set.targets[row] != set.targets[originals[row]] ? 1 : 0;
  }
  if (distinct < kFewestOriginals || conflicts * kCopiesPerConflict >= copies) return {};
  return originals;
}

}  // namespace hornbeam
