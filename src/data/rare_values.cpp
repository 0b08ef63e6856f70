#include "data/rare_values.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <mutex>
#include <utility>

#include "base/parcel.h"
#include "math/random.h"

namespace hornbeam {
namespace {

uint64_t bits_of(double value) { return std::bit_cast<uint64_t>(value + 0.0); }

// Open addressing, sparse enough that a look-up rarely takes a second step.
class ValueSet {
 public:
  explicit ValueSet(std::span<const double> values)
      : slots_(std::bit_ceil(4 * values.size() + 64), kEmpty),
        shift_(64 - std::countr_zero(slots_.size())) {
    for (const double value : values) slots_[find(bits_of(value))] = bits_of(value);
  }

  bool contains(double value) const { return slots_[find(bits_of(value))] != kEmpty; }

 private:
  static constexpr uint64_t kEmpty = ~uint64_t{0};

  size_t find(uint64_t bits) const {
    size_t slot = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> shift_;
    while (slots_[slot] != bits && slots_[slot] != kEmpty) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  std::vector<uint64_t> slots_;
  int shift_;
};

// The outcome does not depend on the order in which values arrive.
void keep_distinct(std::vector<double>& values, size_t most) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (values.size() <= most) return;
  std::ranges::sort(values, {}, [](double value) { return scramble(bits_of(value)); });
  values.resize(most);
  std::ranges::sort(values);
}

void add_missed_values(std::vector<double>& missed, size_t most, ValueCounts& seen) {
  if (missed.empty()) return;
  keep_distinct(missed, most);
  seen.add({missed, std::vector<int32_t>(missed.size(), 1)});
}

using Missed = std::vector<std::vector<double>>;  // By feature.

// `dense` indexes the features.
void search_dense_columns(const Table& table, std::span<const float> weights, size_t most,
                          std::span<const SampledFeature> features, std::span<const size_t> dense,
                          Missed& missed, Workers& workers) {
  constexpr int64_t kTile = 256;
  constexpr int64_t kRowsPerTask = 8192;
  constexpr int64_t kColumnsPerTask = 32;
  std::vector<ValueSet> known;
  for (const size_t index : dense) known.emplace_back(features[index].seen.values);
  std::mutex missed_mutex;

  const auto check_tile = [&](int64_t place, int64_t first, int64_t rows) {
    const size_t index = dense[place];
    std::array<double, kTile> values;
    table.columns[features[index].feature].read(first, std::span<double>(values.data(), rows));
    int64_t unknown = 0;
    for (int64_t i = 0; i < rows; ++i) {
      if (std::isnan(values[i]) || known[place].contains(values[i])) continue;
      if (weights.empty() || weights[first + i] > 0) values[unknown++] = values[i] + 0.0;
    }
    if (unknown == 0) return;
    const std::lock_guard lock(missed_mutex);
    missed[index].insert(missed[index].end(), values.begin(), values.begin() + unknown);
    if (missed[index].size() > 2 * most) keep_distinct(missed[index], most);
  };
  const int64_t groups = divide_up(std::ssize(dense), kColumnsPerTask);
  workers.run(divide_up(table.rows, kRowsPerTask) * groups, [&](int64_t task, int) {
    const int64_t first_index = task % groups * kColumnsPerTask;
    const int64_t end_index = std::min(std::ssize(dense), first_index + kColumnsPerTask);
    const int64_t end = std::min(table.rows, (task / groups + 1) * kRowsPerTask);
    for (int64_t first = task / groups * kRowsPerTask; first < end; first += kTile) {
      for (int64_t index = first_index; index < end_index; ++index) {
        check_tile(index, first, std::min(kTile, end - first));
      }
    }
  });
}

// `usable_rows` are those of positive weight.
std::vector<double> search_sparse_column(const Column& column, std::span<const float> weights,
                                         int64_t usable_rows, const ValueCounts& seen,
                                         std::vector<double>& stored) {
  stored.resize(column.stored_rows.size());
  column.stored_values().read(0, std::span(stored));
  std::vector<double> missed;
  const auto check = [&](double value) {
    if (!std::isnan(value) && !std::ranges::binary_search(seen.values, value)) {
      missed.push_back(value + 0.0);
    }
  };
  for (size_t i = 0; i < stored.size(); ++i) {
    if (!weights.empty() && weights[column.stored_rows[i]] == 0) continue;
    check(stored[i]);
    --usable_rows;
  }
  if (usable_rows > 0) check(column.absent());
  return missed;
}

// Gives every member what all of them missed.
void share_missed(const Cluster& cluster, size_t most, Missed& missed) {
  const auto packed = [&] {
    Parcel parcel;
    for (std::vector<double>& own : missed) {
      keep_distinct(own, most);
      pack(std::exchange(own, {}), parcel);
    }
    return parcel;
  };
  const auto add = [&](const Parcel& parcel) {
    Unpacker lists(parcel);
    std::vector<double> list;
    for (std::vector<double>& own : missed) {
      lists.take(list);
      own.insert(own.end(), list.begin(), list.end());
    }
  };
  add(cluster.merge(packed(), [&](const Parcel& first, const Parcel& second) {
    add(first);
    add(second);
    return packed();
  }));
}

}  // namespace

void add_rare_values(const Table& table, std::span<const float> weights, size_t most,
                     std::span<SampledFeature> features, Workers& workers) {
  constexpr int64_t kFeaturesPerTask = 32;
  const int64_t usable_rows = table.rows - std::ranges::count(weights, 0.0F);
  const auto column = [&](size_t index) -> const Column& {
    return table.columns[features[index].feature];
  };
  Missed missed(features.size());
  std::vector<size_t> dense;
  for (size_t index = 0; index < features.size(); ++index) {
    if (!column(index).is_mostly_absent()) dense.push_back(index);
  }
  search_dense_columns(table, weights, most, features, dense, missed, workers);
  workers.run_ranges(std::ssize(features), kFeaturesPerTask, [&](int64_t begin, int64_t end, int) {
    std::vector<double> stored;
    for (int64_t index = begin; index < end; ++index) {
      if (!column(index).is_mostly_absent()) continue;
      missed[index] =
          search_sparse_column(column(index), weights, usable_rows, features[index].seen, stored);
    }
  });
  if (!workers.cluster().is_alone()) share_missed(workers.cluster(), most, missed);
  workers.run_ranges(std::ssize(features), kFeaturesPerTask, [&](int64_t begin, int64_t end, int) {
    for (int64_t index = begin; index < end; ++index) {
      add_missed_values(missed[index], most, features[index].seen);
    }
  });
}

}  // namespace hornbeam
