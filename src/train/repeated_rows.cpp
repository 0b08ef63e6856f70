#include "train/repeated_rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "math/random.h"
#include "train/row_sums.h"

namespace hornbeam {
namespace {

// With fewer distinct rows, new data will be made of the same ones.
constexpr int64_t kFewestOriginals = 200;
constexpr int64_t kCopiesPerConflict = 100;
constexpr size_t kRowsPerShare = size_t{1} << 20;
constexpr size_t kMostShares = 16;  // For each thread.
constexpr size_t kRowsWorthAThread = 8192;

// A row's hash is the sum of these, to which zeros add nothing, whether stored or not.
uint64_t cell_hash(int64_t column, double value) {
  const uint64_t bits = std::isnan(value) ? 1 : std::bit_cast<uint64_t>(value);
  return value == 0 ? 0 : scramble(bits + 0x9e3779b97f4a7c15 * (column + 1));
}

RowVector<uint64_t> hash_rows(const Table& table, Workers& workers) {
  constexpr int64_t kTile = 1024;
  RowVector<uint64_t> hashes = make_zeros<uint64_t>(table.rows, workers);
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

// The first row that was seen with each hash.
class FirstRows {
 public:
  explicit FirstRows(size_t most) : slots_(most + most / 2 + 1) {}

  uint32_t find_or_add(uint64_t hash, uint32_t row) {
    size_t slot = (hash & UINT32_MAX) * slots_.size() >> 32;
    while (slots_[slot].row != kFree && slots_[slot].hash != hash) {
      if (++slot == slots_.size()) slot = 0;
    }
    if (slots_[slot].row == kFree) slots_[slot] = {hash, row};
    return slots_[slot].row;
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  struct Slot {
    uint64_t hash = 0;
    uint32_t row = kFree;
  };
  std::vector<Slot> slots_;
};

// For each of these rows that counts, the first with its hash.
template <class Hash, class Counts>
RowVector<uint32_t> first_rows(size_t rows, Hash hash, Counts counts, Workers& workers) {
  // Only the tables are read at random. Each share of the hashes has its own, so they stay small.
  const size_t shares = std::clamp<size_t>(rows / kRowsPerShare, 1, kMostShares) *
                        std::clamp<size_t>(rows / kRowsWorthAThread, 1, workers.size());
  const auto share_of = [&](int64_t row) -> int64_t { return (hash(row) >> 48) * shares >> 16; };
  std::vector<int64_t> sizes(shares);
  RowVector<uint32_t> firsts = make_zeros<uint32_t>(rows, workers);
  count_rows(rows, sizes, workers, [&](int64_t* own, int64_t row) {
    firsts[row] = static_cast<uint32_t>(row);
    ++own[share_of(row)];
  });
  workers.run(std::ssize(sizes), [&](int64_t share, int) {
    FirstRows table(sizes[share]);
    for (uint32_t row = 0; row < rows; ++row) {
      if (share_of(row) != share || !counts(row)) continue;
      const uint32_t first = table.find_or_add(hash(row), row);
      if (first != row) firsts[row] = first;
    }
  });
  return firsts;
}

struct Likeness {
  uint64_t hash;
  double target;
  uint32_t number;
  int32_t member;
};

// Each member's first rows meet the others of their hash on one member, which answers with the
// first of all. Only the entries of this member's first rows are filled in.
Originals ask_cluster(const LabelledTable& set, std::span<const uint64_t> hashes,
                      std::span<const uint32_t> firsts, Workers& workers) {
  const Cluster& cluster = workers.cluster();
  const auto host = [&](int64_t row) { return (hashes[row] >> 32) % cluster.size(); };
  const auto asks = [&](int64_t row) { return firsts[row] == row && set.weight(row) > 0; };
  std::vector<std::vector<Likeness>> lists(cluster.size());
  for (int64_t row = 0; row < set.table.rows; ++row) {
    if (!asks(row)) continue;
    lists[host(row)].push_back(
        {hashes[row], set.targets[row], set.row_numbers[row], cluster.rank()});
  }
  std::vector<Likeness> met;
  for (const auto& list : cluster.deal(std::move(lists))) {
    met.insert(met.end(), list.begin(), list.end());
  }
  std::ranges::stable_sort(met, {}, &Likeness::number);
  const RowVector<uint32_t> first_met = first_rows(
      met.size(), [&](uint32_t i) { return met[i].hash; }, [](uint32_t) { return true; }, workers);

  std::vector<std::vector<Likeness>> answers(cluster.size());
  for (size_t i = 0; i < met.size(); ++i) answers[met[i].member].push_back(met[first_met[i]]);
  answers = cluster.deal(std::move(answers));
  std::vector<size_t> next(cluster.size());
  Originals found{RowVector<uint32_t>(hashes.size()), RowVector<double>(hashes.size())};
  for (int64_t row = 0; row < set.table.rows; ++row) {
    if (!asks(row)) continue;
    const Likeness& first = answers[host(row)][next[host(row)]++];
    found.numbers[row] = first.number;
    found.targets[row] = first.target;
  }
  return found;
}

}  // namespace

Originals find_originals(const LabelledTable& set, Workers& workers) {
  const RowVector<uint64_t> hashes = hash_rows(set.table, workers);
  const size_t rows = hashes.size();
  const auto counts = [&](int64_t row) { return set.weight(row) > 0; };
  const RowVector<uint32_t> firsts = first_rows(
      rows, [&](uint32_t row) { return hashes[row]; }, counts, workers);
  const bool is_alone = workers.cluster().is_alone();
  const Originals asked = is_alone ? Originals() : ask_cluster(set, hashes, firsts, workers);
  const auto number = [&](int64_t row) {
    return is_alone ? set.row_numbers[firsts[row]] : asked.numbers[firsts[row]];
  };
  const auto target = [&](int64_t row) {
    return is_alone ? set.targets[firsts[row]] : asked.targets[firsts[row]];
  };

  enum Total : uint8_t { kDistinct, kCopies, kConflicts };
  std::array<int64_t, 3> totals{};
  count_rows(rows, totals, workers, [&](int64_t* own, int64_t row) {
    if (!counts(row)) return;
    ++own[number(row) == set.row_numbers[row] ? kDistinct : kCopies];
    if (target(row) != set.targets[row]) ++own[kConflicts];
  });
  workers.cluster().sum(totals);
  const auto [distinct, copies, conflicts] = totals;
  if (distinct < kFewestOriginals || conflicts * kCopiesPerConflict >= copies) return {};

  Originals originals{RowVector<uint32_t>(rows), RowVector<double>(rows)};
  visit_rows(rows, workers, [&](int64_t row) {
    originals.numbers[row] = number(row);
    originals.targets[row] = target(row);
  });
  return originals;
}

}  // namespace hornbeam
