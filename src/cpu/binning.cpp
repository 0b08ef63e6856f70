#include "cpu/binning.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

namespace hornbeam::cpu {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A float32 value exceeds this exactly when it exceeds the threshold.
float float_at_most(double threshold) {
  const auto nearest = static_cast<float>(threshold);
  if (nearest <= threshold) return nearest;
  return std::nextafter(nearest, -std::numeric_limits<float>::infinity());
}

template <class Code>
void bin_columns(const Table& table, const Cuts& cuts, BinnedMatrix& bins, Workers& workers) {
  // A task's columns are neighbours in a row-major table, and their search trees fit the L1 cache.
  constexpr int32_t kColumnsPerTask = 32;
  constexpr int64_t kRowsPerTask = 2048;
  const Kernels& kernels = kernels_for(chosen_instruction_set());
  const std::vector<BinFinder> finders(cuts.begin(), cuts.end());
  std::vector<std::atomic<bool>> has_missing(cuts.size());
  const int64_t column_groups = divide_up(table.features(), kColumnsPerTask);
  workers.run(divide_up(table.rows, kRowsPerTask) * column_groups, [&](int64_t task, int) {
    const auto first_column = static_cast<int32_t>(task % column_groups) * kColumnsPerTask;
    const int32_t end_column = std::min(table.features(), first_column + kColumnsPerTask);
    const int64_t begin = task / column_groups * kRowsPerTask;
    const int64_t end = std::min(table.rows, begin + kRowsPerTask);
    for (int64_t first = begin; first < end; first += kTileRows) {
      const auto rows = static_cast<int>(std::min<int64_t>(kTileRows, end - first));
      for (int32_t f = first_column; f < end_column; ++f) {
        const auto missing_code = static_cast<Code>(bins.features[f].missing_code());
        Code* codes = reinterpret_cast<Code*>(bins.column(f)) + first;
        if (finders[f].find(kernels, table.columns[f], first, rows, missing_code, codes) &&
            !has_missing[f]) {
          has_missing[f] = true;
        }
      }
    }
  });
  for (size_t f = 0; f < cuts.size(); ++f) bins.features[f].has_missing = has_missing[f];
}

}  // namespace

BinFinder::BinFinder(std::span<const double> thresholds) : thresholds_(thresholds) {
  if (thresholds.size() > kMaxByteThresholds) return;
  levels_ = static_cast<int>(std::bit_width(thresholds.size()));
  tree_.resize(std::max(32, 1 << levels_));
  for (size_t node = 1; node < size_t{1} << levels_; ++node) {
    const int level = static_cast<int>(std::bit_width(node)) - 1;
    const size_t rank = ((2 * (node - (size_t{1} << level)) + 1) << (levels_ - 1 - level)) - 1;
    tree_[node] = float_at_most(rank < thresholds.size() ? thresholds[rank] : kInfinity);
  }
  edges_.push_back(-kInfinity);
  edges_.insert(edges_.end(), thresholds.begin(), thresholds.end());
  edges_.push_back(kInfinity);
}

int32_t BinFinder::bin_of(double value) const {
  if (thresholds_.empty()) return 0;
  const double* base = thresholds_.data();
  for (size_t left = thresholds_.size(); left > 1; left -= left / 2) {
    base += base[left / 2 - 1] < value ? left / 2 : 0;
  }
  return static_cast<int32_t>(base - thresholds_.data()) + (*base < value ? 1 : 0);
}

bool BinFinder::find(const Kernels& kernels, const Column& column, int64_t first_row, int rows,
                     uint8_t missing_code, uint8_t* codes) const {
  const auto padded = static_cast<int>(round_up(rows, 64));
  alignas(64) std::array<float, kTileRows> floats;
  std::fill(floats.begin() + rows, floats.begin() + padded, -static_cast<float>(kInfinity));
  if (column.fits_float()) {
    column.read(first_row, std::span<float>(floats.data(), rows));
    return kernels.find_bins(floats.data(), padded, tree_.data(), levels_, missing_code, codes);
  }
  // Rounding to float32 rarely changes a value's bin, so search in vectors and check afterwards.
  std::array<double, kTileRows> values;
  column.read(first_row, std::span<double>(values.data(), rows));
  std::copy_n(values.begin(), rows, floats.begin());
  const bool any_missing =
      kernels.find_bins(floats.data(), padded, tree_.data(), levels_, missing_code, codes);
  const double* edges = edges_.data();
  for (int i = 0; i < rows; ++i) {
    const double value = values[i];
    if (std::isnan(value) || (value > edges[codes[i]] && value <= edges[codes[i] + 1])) continue;
    codes[i] = static_cast<uint8_t>(bin_of(value));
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
    codes[i] = missing ? missing_code : static_cast<uint16_t>(bin_of(values[i]));
  }
  std::fill(codes + rows, codes + round_up(rows, 64), 0);
  return any_missing;
}

BinnedMatrix bin_table(const Table& table, const Cuts& cuts, Workers& workers) {
  BinnedMatrix bins;
  bins.rows = table.rows;
  bins.padded_rows = round_up(table.rows, BinnedMatrix::kRowAlignment);
  for (const auto& thresholds : cuts) {
    bins.features.push_back({static_cast<int32_t>(thresholds.size()) + 1, false});
    if (thresholds.size() > BinFinder::kMaxByteThresholds) bins.code_bytes = 2;
  }
  bins.codes = Buffer<uint8_t>(bins.padded_rows * table.features() * bins.code_bytes);
  if (bins.code_bytes == 1) {
    bin_columns<uint8_t>(table, cuts, bins, workers);
  } else {
    bin_columns<uint16_t>(table, cuts, bins, workers);
  }
  return bins;
}

}  // namespace hornbeam::cpu
