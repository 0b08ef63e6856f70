#include "cpu/binning.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include "base/scratch.h"
#include "data/rounding.h"

namespace hornbeam::cpu {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A float32 value exceeds this exactly when it exceeds the threshold.
float float_at_most(double threshold) {
  const auto nearest = static_cast<float>(threshold);
  return nearest <= threshold ? nearest : just_below(nearest);
}

// Denser columns are faster as bytes, which then take at most this many for each stored value.
bool stays_sparse(const Column& column, int64_t rows) {
  constexpr int64_t kRowsPerStoredValue = 12;
  return column.is_mostly_absent() && std::ssize(column.stored_rows) * kRowsPerStoredValue < rows;
}

template <class Code>
void bin_dense_columns(const Table& table, const Cuts& cuts, std::span<const int32_t> dense,
                       BinnedMatrix& bins, Workers& workers) {
  // A task's columns are neighbours in a row-major table, and their search trees fit the L1 cache.
  constexpr int64_t kColumnsPerTask = 32;
  constexpr int64_t kRowsPerTask = 2048;
  const Kernels& kernels = kernels_for(chosen_instruction_set());
  std::vector<BinFinder> finders;
  for (const int32_t feature : dense) finders.emplace_back(cuts[feature]);
  std::vector<std::atomic<bool>> has_missing(dense.size());
  const int64_t column_groups = divide_up(std::ssize(dense), kColumnsPerTask);
  workers.run(divide_up(table.rows, kRowsPerTask) * column_groups, [&](int64_t task, int) {
    const int64_t first_column = task % column_groups * kColumnsPerTask;
    const int64_t end_column = std::min(std::ssize(dense), first_column + kColumnsPerTask);
    const int64_t begin = task / column_groups * kRowsPerTask;
    const int64_t end = std::min(table.rows, begin + kRowsPerTask);
    for (int64_t first = begin; first < end; first += kTileRows) {
      const auto rows = static_cast<int>(std::min<int64_t>(kTileRows, end - first));
      for (int64_t c = first_column; c < end_column; ++c) {
        const auto missing_code = static_cast<Code>(bins.features[dense[c]].missing_code());
        Code* codes = reinterpret_cast<Code*>(bins.column(dense[c])) + first;
        if (finders[c].find(kernels, table.columns[dense[c]], first, rows, missing_code, codes) &&
            !has_missing[c]) {
          has_missing[c] = true;
        }
      }
    }
  });
  for (size_t c = 0; c < dense.size(); ++c) bins.features[dense[c]].has_missing = has_missing[c];
}

// Returns how many of the stored values do not fall in the zero bin.
int64_t bin_stored_values(const Column& column, std::span<const double> thresholds,
                          FeatureCodes& feature, uint32_t* rows, uint16_t* codes) {
  std::array<double, kTileRows> values;
  int64_t kept = 0;
  for (int64_t first = 0; first < std::ssize(column.stored_rows); first += kTileRows) {
    const int64_t size = std::min<int64_t>(kTileRows, std::ssize(column.stored_rows) - first);
    column.stored_values().read(first, std::span<double>(values.data(), size));
    for (int64_t i = 0; i < size; ++i) {
      const bool missing = std::isnan(values[i]);
      feature.has_missing |= missing;
      const int32_t code = missing ? feature.missing_code() : bin_of(thresholds, values[i]);
      rows[kept] = static_cast<uint32_t>(column.stored_rows[first + i]);
      codes[kept] = static_cast<uint16_t>(code);
      kept += code == feature.zero_code ? 0 : 1;
    }
  }
  return kept;
}

void bin_sparse_columns(const Table& table, const Cuts& cuts, BinnedMatrix& bins,
                        Workers& workers) {
  constexpr int64_t kColumnsPerTask = 64;
  std::vector<int64_t> room{0};
  for (int32_t f = 0; f < table.features(); ++f) {
    const bool is_sparse = bins.features[f].is_sparse();
    room.push_back(room.back() + (is_sparse ? std::ssize(table.columns[f].stored_rows) : 0));
  }
  SparseCodes& sparse = bins.sparse;
  sparse = {std::vector<int64_t>(room.size()), Buffer<uint32_t>(room.back()),
            Buffer<uint16_t>(room.back())};
  workers.run_ranges(table.features(), kColumnsPerTask, [&](int64_t begin, int64_t end, int) {
    for (int64_t f = begin; f < end; ++f) {
      if (!bins.features[f].is_sparse()) continue;
      FeatureCodes& feature = bins.features[f];
      feature.has_missing = table.columns[f].absent_is_missing;
      feature.zero_code = feature.has_missing ? feature.missing_code() : bin_of(cuts[f], 0);
      sparse.starts[f + 1] = bin_stored_values(table.columns[f], cuts[f], feature,
                                               &sparse.rows[room[f]], &sparse.codes[room[f]]);
    }
  });
  for (int32_t f = 0; f < table.features(); ++f) {
    const int64_t kept = sparse.starts[f + 1];
    sparse.starts[f + 1] = sparse.starts[f] + kept;
    if (sparse.starts[f] == room[f]) continue;
    std::copy_n(&sparse.rows[room[f]], kept, &sparse.rows[sparse.starts[f]]);
    std::copy_n(&sparse.codes[room[f]], kept, &sparse.codes[sparse.starts[f]]);
  }
}

}  // namespace

int32_t bin_of(std::span<const double> thresholds, double value) {
  if (thresholds.empty()) return 0;
  const double* base = thresholds.data();
  for (size_t left = thresholds.size(); left > 1; left -= left / 2) {
    base += base[left / 2 - 1] < value ? left / 2 : 0;
  }
  return static_cast<int32_t>(base - thresholds.data()) + (*base < value ? 1 : 0);
}

BinFinder::BinFinder(std::span<const double> thresholds) : thresholds_(thresholds) {
  if (thresholds.size() > kMaxByteThresholds) return;
  levels_ = static_cast<int>(std::bit_width(thresholds.size()));
  tree_.resize(std::max(32, 1 << levels_));
  for (size_t node = 1; node < size_t{1} << levels_; ++node) {
    const int level = static_cast<int>(std::bit_width(node)) - 1;
    const size_t rank = ((2 * (node - (size_t{1} << level)) + 1) << (levels_ - 1 - level)) - 1;
    tree_[node] = float_at_most(rank < thresholds.size() ? thresholds[rank] : kInfinity);
  }
}

bool BinFinder::find(const Kernels& kernels, const Column& column, int64_t first_row, int rows,
                     uint8_t missing_code, uint8_t* codes) const {
  const auto padded = static_cast<int>(round_up(rows, 64));
  if (column.fits_float()) {
    alignas(64) std::array<float, kTileRows> floats;
    column.read(first_row, std::span<float>(floats.data(), rows));
    std::fill(floats.begin() + rows, floats.begin() + padded, -static_cast<float>(kInfinity));
    return kernels.find_bins(floats.data(), padded, tree_.data(), levels_, missing_code, codes);
  }
  // Rounding to float32 rarely changes a value's bin, so search in vectors and correct afterwards.
  alignas(64) std::array<double, kTileRows> values;
  column.read(first_row, std::span<double>(values.data(), rows));
  std::fill(values.begin() + rows, values.begin() + padded, -kInfinity);
  std::array<uint64_t, kTileRows / 64> unsure{};
  const bool any_missing = kernels.find_rounded_bins(values.data(), padded, tree_.data(), levels_,
                                                     missing_code, codes, unsure.data());
  for (size_t word = 0; word < unsure.size(); ++word) {
    for (uint64_t bits = unsure[word]; bits != 0; bits &= bits - 1) {
      const size_t row = word * 64 + std::countr_zero(bits);
      codes[row] = static_cast<uint8_t>(bin_of(thresholds_, values[row]));
    }
  }
  return any_missing;
}

bool BinFinder::find(const Kernels& /*kernels*/, const Column& column, int64_t first_row, int rows,
                     uint16_t missing_code, uint16_t* codes) const {
  std::array<double, kTileRows> values;
  column.read(first_row, std::span<double>(values.data(), rows));
  bool any_missing = false;
  for (int i = 0; i < rows; ++i) {
    const bool missing = std::isnan(values[i]);
    any_missing |= missing;
    codes[i] = missing ? missing_code : static_cast<uint16_t>(bin_of(thresholds_, values[i]));
  }
  std::fill(codes + rows, codes + round_up(rows, 64), 0);
  return any_missing;
}

BinnedMatrix bin_table(const Table& table, const Cuts& cuts, Workers& workers) {
  BinnedMatrix bins;
  bins.rows = table.rows;
  bins.padded_rows = round_up(table.rows, BinnedMatrix::kRowAlignment);
  std::vector<int32_t> dense;
  for (int32_t f = 0; f < table.features(); ++f) {
    const bool is_dense = !stays_sparse(table.columns[f], table.rows);
    bins.features.push_back(
        {static_cast<int32_t>(cuts[f].size()) + 1, false, is_dense ? bins.dense_columns++ : -1});
    if (!is_dense) continue;
    dense.push_back(f);
    if (cuts[f].size() > BinFinder::kMaxByteThresholds) bins.code_bytes = 2;
  }
  bins.codes =
      allocate_codes(bins.padded_rows * bins.dense_columns * bins.code_bytes, bins.dense_columns);
  if (bins.code_bytes == 1) {
    bin_dense_columns<uint8_t>(table, cuts, dense, bins, workers);
  } else {
    bin_dense_columns<uint16_t>(table, cuts, dense, bins, workers);
  }
  if (bins.dense_columns < table.features()) bin_sparse_columns(table, cuts, bins, workers);
  return bins;
}

}  // namespace hornbeam::cpu
