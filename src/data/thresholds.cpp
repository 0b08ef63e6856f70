#include "data/thresholds.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "data/rounding.h"

namespace hornbeam {
namespace {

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
  const float before = just_below(value);
  const double middle = double{before} / 2 + double{value} / 2;
  return static_cast<float>(middle) < value ? middle : just_below(middle);
}

double threshold_between(double low, double high, ThresholdPlace place) {
  const double middle = midway(low, high);
  double wanted = middle;
  if (place == ThresholdPlace::kNextValue && std::abs(high) < std::numeric_limits<float>::max()) {
    wanted = last_below(static_cast<float>(high));
  } else if (place == ThresholdPlace::kAroundZero) {
    const bool has_zero = low <= 0 && high >= 0;
    wanted = !has_zero ? -just_below(-middle) : high > 0 ? kNearZero : -kNearZero;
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

}  // namespace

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

}  // namespace hornbeam
