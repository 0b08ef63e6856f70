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
  int64_t usable_rows = 0;  // In the table: those of positive weight.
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
  Sample sample{{}, draw.keeps_all(), usable};
  for (const auto& part : parts) sample.rows.insert(sample.rows.end(), part.begin(), part.end());
  return sample;
}

// At least `low` and below `high`. Finite values go with their finite neighbour.
double midway(double low, double high) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  if (std::isinf(low)) return high > -kLargest ? -kLargest : low;
  if (std::isinf(high)) return kLargest;
  const double middle = low / 2 + high / 2;
  return middle >= low && middle < high ? middle : low;
}

// The largest float64 that rounds to a float32 below `value`.
double last_below(float value) {
  const float before = std::nextafter(value, -std::numeric_limits<float>::infinity());
  const double middle = double{before} / 2 + double{value} / 2;
  return static_cast<float>(middle) < value ? middle : std::nextafter(middle, double{before});
}

double threshold_between(double low, double high, ThresholdPlace place) {
  const double middle = midway(low, high);
  double wanted = middle;
  if (place == ThresholdPlace::kNextValue && std::abs(high) < std::numeric_limits<float>::max()) {
    wanted = last_below(static_cast<float>(high));
  } else if (place == ThresholdPlace::kAroundZero) {
    const bool has_zero = low <= 0 && high >= 0;
    wanted = !has_zero ? std::nextafter(middle, high) : high > 0 ? kNearZero : -kNearZero;
  }
  return wanted >= low && wanted < high ? wanted : middle;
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

// Where there are bins enough. A rare value joins the next, unless their signs differ.
std::vector<int64_t> last_of_few_values(const ValueCounts& seen, int64_t least_rows) {
  std::vector<int64_t> last_values;
  int64_t rows = 0;
  for (int64_t i = 0; i < std::ssize(seen.values); ++i) {
    rows += seen.counts[i];
    const bool is_last = i + 1 == std::ssize(seen.values);
    if (rows >= least_rows || is_last || (seen.values[i] <= 0 && seen.values[i + 1] >= 0)) {
      last_values.push_back(i);
      rows = 0;
    }
  }
  return last_values;
}

std::vector<double> thresholds_for(const ValueCounts& seen, const CutRules& rules) {
  const std::vector<int64_t> last_values =
      std::ssize(seen.values) > rules.max_value_bins
          ? last_values_of_bins(seen.counts, rules.max_value_bins)
          : last_of_few_values(seen, rules.min_bin_rows);
  std::vector<double> thresholds;
  thresholds.reserve(last_values.size());
  for (size_t bin = 0; bin + 1 < last_values.size(); ++bin) {
    const int64_t last = last_values[bin];
    thresholds.push_back(
        threshold_between(seen.values[last], seen.values[last + 1], rules.threshold_place));
  }
  return thresholds;
}

// Reads a few neighbouring columns together, so that a row-major table's cache lines serve all.
template <class T, class Use>
void count_columns(const Table& table, std::span<const uint32_t> rows,
                   std::span<const int32_t> features, std::vector<T>& values, ValueCounter& counter,
                   Use use) {
  constexpr size_t kTile = 128;
  values.resize(rows.size() * features.size());
  for (size_t first = 0; first < rows.size(); first += kTile) {
    const auto tile = rows.subspan(first, std::min(kTile, rows.size() - first));
    for (size_t i = 0; i < features.size(); ++i) {
      table.columns[features[i]].read_rows(tile, values.data() + i * rows.size() + first);
    }
  }
  for (size_t i = 0; i < features.size(); ++i) {
    use(features[i],
        counter.count(std::span<const T>(values).subspan(i * rows.size(), rows.size())));
  }
}

// Finds what counting the column's dense form would, from its stored values alone.
class SparseCounter {
 public:
  const ValueCounts& count(const Column& column, const Sample& sample,
                           const std::vector<bool>& in_sample, std::span<const float> weights,
                           int32_t bins) {
    stored_.resize(column.stored_rows.size());
    column.stored_values().read(0, std::span(stored_));
    sampled_.clear();
    others_.clear();
    for (size_t i = 0; i < stored_.size(); ++i) {
      const int32_t row = column.stored_rows[i];
      if (!weights.empty() && weights[row] == 0) continue;
      (in_sample[row] ? sampled_ : others_).push_back(stored_[i] + 0.0);
    }
    ValueCounts& seen = counter_.count(std::span<const double>(sampled_));
    if (!column.absent_is_missing) {
      seen.add_zeros(static_cast<int32_t>(sample.rows.size() - sampled_.size()));
    }
    if (std::ssize(seen.values) >= bins) return seen;
    if (std::ssize(sampled_) + std::ssize(others_) < sample.usable_rows) {
      others_.push_back(column.absent());
    }
    std::erase_if(others_, [&](double value) {
      return std::isnan(value) || std::ranges::binary_search(seen.values, value);
    });
    add_missed_values(others_, kRareValuesPerBin * bins, seen);
    return seen;
  }

 private:
  std::vector<double> stored_;
  std::vector<double> sampled_;
  std::vector<double> others_;
  ValueCounter counter_;
};

void cut_sparse_columns(const Table& table, std::span<const int32_t> features, const Sample& sample,
                        std::span<const float> weights, const CutRules& rules, Cuts& cuts,
                        Workers& workers) {
  constexpr int64_t kColumnsPerTask = 32;
  if (features.empty()) return;
  std::vector<bool> in_sample(table.rows);
  for (const uint32_t row : sample.rows) in_sample[row] = true;
  workers.run_ranges(std::ssize(features), kColumnsPerTask, [&](int64_t begin, int64_t end, int) {
    SparseCounter counter;
    for (const int32_t f : features.subspan(begin, end - begin)) {
      cuts[f] = thresholds_for(
          counter.count(table.columns[f], sample, in_sample, weights, rules.max_value_bins), rules);
    }
  });
}

void cut_dense_columns(const Table& table, std::span<const int32_t> features, const Sample& sample,
                       std::span<const float> weights, const CutRules& rules, Cuts& cuts,
                       Workers& workers) {
  struct Scratch {
    std::vector<float> floats;
    std::vector<double> doubles;
    ValueCounter counter;
    std::vector<SampledFeature> unsure;
  };
  std::vector<Scratch> scratch(workers.size());
  const int64_t group = std::clamp<int64_t>(std::ssize(features) / (2 * workers.size()), 1, 8);
  workers.run_ranges(std::ssize(features), group, [&](int64_t begin, int64_t end, int worker) {
    Scratch& own = scratch[worker];
    const auto use = [&](int32_t feature, const ValueCounts& seen) {
      if (!sample.complete && std::ssize(seen.values) < rules.max_value_bins) {
        own.unsure.push_back({feature, seen});
      } else {
        cuts[feature] = thresholds_for(seen, rules);
      }
    };
    const auto together = features.subspan(begin, end - begin);
    if (std::ranges::all_of(together, [&](int32_t f) { return table.columns[f].fits_float(); })) {
      count_columns(table, sample.rows, together, own.floats, own.counter, use);
    } else {
      count_columns(table, sample.rows, together, own.doubles, own.counter, use);
    }
  });

  std::vector<SampledFeature> unsure;
  for (Scratch& own : scratch) std::ranges::move(own.unsure, std::back_inserter(unsure));
  std::ranges::sort(unsure, {}, &SampledFeature::feature);
  add_rare_values(table, weights, kRareValuesPerBin * rules.max_value_bins, unsure, workers);
  for (const SampledFeature& sampled : unsure) {
    cuts[sampled.feature] = thresholds_for(sampled.seen, rules);
  }
}

}  // namespace

Cuts choose_cuts(const Table& table, std::span<const float> weights, CutRules rules,
                 Workers& workers) {
  const Sample sample = sample_rows(table.rows, weights, rules.max_value_bins, workers);
  // A sample cannot tell how rare a rare value is.
  if (!sample.complete) rules.min_bin_rows = 1;
  std::vector<int32_t> sparse;
  std::vector<int32_t> dense;
  for (int32_t f = 0; f < table.features(); ++f) {
    (table.columns[f].is_mostly_absent() ? sparse : dense).push_back(f);
  }
  Cuts cuts(table.columns.size());
  cut_sparse_columns(table, sparse, sample, weights, rules, cuts, workers);
  cut_dense_columns(table, dense, sample, weights, rules, cuts, workers);
  return cuts;
}

}  // namespace hornbeam
