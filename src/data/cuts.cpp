#include "data/cuts.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "data/rare_values.h"
#include "data/value_counts.h"
#include "math/random.h"

namespace hornbeam {
namespace {

// Enough that a bin's share of the rows is within a tenth of what was meant.
constexpr int64_t kSampledRowsPerBin = 128;
constexpr int64_t kFewestSampledRows = 32768;
constexpr size_t kRareValuesPerBin = 16;

struct Sample {
  std::vector<uint32_t> rows;
  bool complete = true;
};

Sample sample_rows(int64_t rows, std::span<const float> weights, int32_t bins, Workers& workers) {
  constexpr int64_t kRowsPerTask = 1 << 16;
  const int64_t usable = rows - std::ranges::count(weights, 0.0F);
  const int64_t wanted = std::max(kFewestSampledRows, kSampledRowsPerBin * bins);
  const RowSample draw = make_row_sample(random_key(0, Purpose::kBinningSample, 0),
                                         static_cast<double>(wanted) / static_cast<double>(usable));
  std::vector<std::vector<uint32_t>> parts(divide_up(rows, kRowsPerTask));
  workers.run_ranges(rows, kRowsPerTask, [&](int64_t begin, int64_t end, int) {
    std::vector<uint32_t> part;
    for (auto row = static_cast<uint32_t>(begin); row < end; ++row) {
      if (draw.keeps(row) && (weights.empty() || weights[row] > 0)) part.push_back(row);
    }
    parts[begin / kRowsPerTask] = std::move(part);
  });
  Sample sample{{}, draw.keeps_all()};
  for (const auto& part : parts) sample.rows.insert(sample.rows.end(), part.begin(), part.end());
  return sample;
}

// At least `low` and below `high`. Finite values go with their finite neighbour.
double threshold_between(double low, double high) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  if (std::isinf(low)) return high > -kLargest ? -kLargest : low;
  if (std::isinf(high)) return kLargest;
  const double middle = low / 2 + high / 2;
  return middle >= low && middle < high ? middle : low;
}

// What is left to share out once each value that would fill a bin has one to itself.
struct Share {
  int64_t heavy_count = 0;  // The least count of such a value.
  int64_t light_rows = 0;
  int64_t light_bins = 0;
};

Share share_out(const std::vector<int32_t>& counts, int32_t bins) {
  const int64_t rows = std::reduce(counts.begin(), counts.end(), int64_t{0});
  for (Share share{0, rows, bins};;) {
    Share next{divide_up(share.light_rows, share.light_bins), rows, bins};
    for (const int32_t count : counts) {
      if (count < next.heavy_count) continue;
      next.light_rows -= count;
      --next.light_bins;
    }
    if (next.light_bins == share.light_bins) return next;
    share = next;
  }
}

// Bins of about equal counts, where there are more values than bins.
std::vector<double> thresholds_for(const ValueCounts& seen, int32_t bins) {
  const auto size = std::ssize(seen.values);
  std::vector<double> thresholds;
  const auto cut_after = [&](int64_t i) {
    thresholds.push_back(threshold_between(seen.values[i], seen.values[i + 1]));
  };
  if (size <= bins) {
    for (int64_t i = 0; i + 1 < size; ++i) cut_after(i);
    return thresholds;
  }
  Share left = share_out(seen.counts, bins);
  int64_t in_bin = 0;
  for (int64_t i = 0; i + 1 < size; ++i) {
    if (seen.counts[i] >= left.heavy_count) {
      cut_after(i);
      continue;
    }
    in_bin += seen.counts[i];
    const int64_t next = seen.counts[i + 1];
    const bool before_heavy = next >= left.heavy_count;
    const bool nearest_to_share = (2 * in_bin + next) * left.light_bins >= 2 * left.light_rows;
    if (!before_heavy && !nearest_to_share) continue;
    // The last light bin is kept for the last light values. Without it, they join the heavy one.
    if (left.light_bins > 1 || in_bin == left.light_rows) {
      cut_after(i);
      --left.light_bins;
    } else if (!before_heavy) {
      continue;
    }
    left.light_rows -= std::exchange(in_bin, 0);
  }
  return thresholds;
}

// Reads a few neighbouring columns together, so that a row-major table's cache lines serve all.
template <class T, class Use>
void count_columns(const Table& table, std::span<const uint32_t> rows, int64_t begin, int64_t end,
                   std::vector<T>& values, ValueCounter& counter, Use use) {
  constexpr size_t kTile = 128;
  values.resize(rows.size() * (end - begin));
  for (size_t first = 0; first < rows.size(); first += kTile) {
    const auto tile = rows.subspan(first, std::min(kTile, rows.size() - first));
    for (int64_t f = begin; f < end; ++f) {
      table.columns[f].read_rows(tile, values.data() + (f - begin) * rows.size() + first);
    }
  }
  for (int64_t f = begin; f < end; ++f) {
    use(f,
        counter.count(std::span<const T>(values).subspan((f - begin) * rows.size(), rows.size())));
  }
}

}  // namespace

Cuts choose_cuts(const Table& table, std::span<const float> weights, int32_t max_value_bins,
                 Workers& workers) {
  struct Scratch {
    std::vector<float> floats;
    std::vector<double> doubles;
    ValueCounter counter;
    std::vector<SampledFeature> unsure;
  };
  const Sample sample = sample_rows(table.rows, weights, max_value_bins, workers);
  Cuts cuts(table.columns.size());
  std::vector<Scratch> scratch(workers.size());
  const int64_t group = std::clamp<int64_t>(table.features() / (2 * workers.size()), 1, 8);
  workers.run_ranges(table.features(), group, [&](int64_t begin, int64_t end, int worker) {
    Scratch& own = scratch[worker];
    const auto use = [&](int64_t feature, const ValueCounts& seen) {
      if (!sample.complete && std::ssize(seen.values) < max_value_bins) {
        own.unsure.push_back({static_cast<int32_t>(feature), seen});
      } else {
        cuts[feature] = thresholds_for(seen, max_value_bins);
      }
    };
    if (std::all_of(table.columns.begin() + begin, table.columns.begin() + end,
                    [](const Column& column) { return column.fits_float(); })) {
      count_columns(table, sample.rows, begin, end, own.floats, own.counter, use);
    } else {
      count_columns(table, sample.rows, begin, end, own.doubles, own.counter, use);
    }
  });

  std::vector<SampledFeature> unsure;
  for (Scratch& own : scratch) std::ranges::move(own.unsure, std::back_inserter(unsure));
  std::ranges::sort(unsure, {}, &SampledFeature::feature);
  add_rare_values(table, weights, kRareValuesPerBin * max_value_bins, unsure, workers);
  for (const SampledFeature& sampled : unsure) {
    cuts[sampled.feature] = thresholds_for(sampled.seen, max_value_bins);
  }
  return cuts;
}

}  // namespace hornbeam
