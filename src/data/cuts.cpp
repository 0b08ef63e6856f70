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

// Consecutive light values.
struct Run {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t rows = 0;
};

std::vector<Run> light_runs(const std::vector<int32_t>& counts, int64_t heavy_count) {
  std::vector<Run> runs;
  for (int64_t i = 0; i < std::ssize(counts); ++i) {
    Run run{i, i, 0};
    for (; i < std::ssize(counts) && counts[i] < heavy_count; ++i) run.rows += counts[i];
    run.end = i;
    if (run.rows > 0) runs.push_back(run);
  }
  return runs;
}

// Ends a bin wherever it is nearest to its share of the rows still left.
void divide_run(const std::vector<int32_t>& counts, Run run, int64_t bins,
                std::vector<int64_t>& last_values) {
  int64_t in_bin = 0;
  for (int64_t i = run.begin; i + 1 < run.end && bins > 1; ++i) {
    in_bin += counts[i];
    if ((2 * in_bin + counts[i + 1]) * bins < 2 * run.rows) continue;
    last_values.push_back(i);
    run.rows -= std::exchange(in_bin, 0);
    --bins;
  }
  last_values.push_back(run.end - 1);
}

// The index of each bin's last value. Runs of light values get bins in proportion to their rows.
// Where they are few, each gets at least one; otherwise a run that gets none joins a heavy value.
std::vector<int64_t> last_values_of_bins(const std::vector<int32_t>& counts, int32_t bins) {
  const Share share = share_out(counts, bins);
  const std::vector<Run> runs = light_runs(counts, share.heavy_count);
  const int64_t least = std::ssize(runs) <= std::max<int64_t>(share.light_bins / 4, 1) ? 1 : 0;
  const int64_t spare_bins = share.light_bins - least * std::ssize(runs);
  const auto bins_for = [&](int64_t rows) {
    return (2 * rows * spare_bins + share.light_rows) / (2 * share.light_rows);
  };
  std::vector<int64_t> last_values;
  int64_t next = 0;
  int64_t rows = 0;
  for (const Run& run : runs) {
    for (; next < run.begin; ++next) last_values.push_back(next);
    const int64_t own_bins = least + bins_for(rows + run.rows) - bins_for(rows);
    if (own_bins > 0) divide_run(counts, run, own_bins, last_values);
    rows += run.rows;
    next = run.end;
  }
  for (; next < std::ssize(counts); ++next) last_values.push_back(next);
  return last_values;
}

std::vector<double> thresholds_for(const ValueCounts& seen, int32_t bins) {
  std::vector<int64_t> last_values(std::min<size_t>(seen.values.size(), bins));
  std::iota(last_values.begin(), last_values.end(), 0);
  if (std::ssize(seen.values) > bins) last_values = last_values_of_bins(seen.counts, bins);
  std::vector<double> thresholds;
  for (size_t bin = 0; bin + 1 < last_values.size(); ++bin) {
    const int64_t last = last_values[bin];
    thresholds.push_back(threshold_between(seen.values[last], seen.values[last + 1]));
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
