#include "cpu/ordered_metrics.h"

#include <algorithm>
#include <numeric>

namespace hornbeam::cpu {
namespace {

constexpr int64_t kRowsPerBucket = 2;
constexpr int64_t kRowsPerTask = 8192;

}  // namespace

// Returns their scores.
std::span<const double> OrderedMetrics::choose_rows(const Metric& metric, const double* scores,
                                                    int64_t stride, Workers& workers) {
  const int64_t rows = set_.rows();
  const bool is_plain = loss_.outputs == 1 && loss_.link != Link::kStep && !metric.is_binary;
  scores_.resize(is_plain ? 0 : rows);
  labels_.resize(scores_.size());
  if (is_plain) return {scores, static_cast<size_t>(rows)};
  workers.run_ranges(rows, kRowsPerTask, [&](int64_t begin, int64_t end, int) {
    for (int64_t row = begin; row < end; ++row) {
      const auto target = [&](int column) { return set_.targets[column * rows + row]; };
      labels_[row] =
          ordered_label(metric, loss_, target, set_.weights.empty() ? 1.0F : set_.weights[row]);
      scores_[row] = ordered_score(metric, loss_, [&](int k) { return scores[k * stride + row]; });
    }
  });
  if (metric.rival < 0) return scores_;
  size_t kept = 0;
  for (int64_t row = 0; row < rows; ++row) {
    scores_[kept] = scores_[row];
    labels_[kept] = labels_[row];
    kept += labels_[kept].weight > 0 ? 1 : 0;
  }
  return std::span(scores_).first(kept);
}

inline OrderedLabel OrderedMetrics::label(uint32_t row) const {
  if (!labels_.empty()) return labels_[row];
  return {set_.targets[row], set_.weights.empty() ? 1.0F : set_.weights[row]};
}

// Deals the rows into many buckets of equal ranges of score, which leaves little to sort. Returns
// the buckets' ends.
std::vector<int64_t> OrderedMetrics::distribute(std::span<const double> scores) {
  const int64_t rows = std::ssize(scores);
  const auto [lowest, highest] = std::ranges::minmax(scores);
  const int64_t count = divide_up(rows, kRowsPerBucket);
  const auto last = static_cast<double>(count - 1);
  const double per_score = last / (highest - lowest);
  std::vector<int64_t> ends(count);
  buckets_.resize(rows);
  entries_.resize(rows);
  for (int64_t row = 0; row < rows; ++row) {
    buckets_[row] = static_cast<uint32_t>(clamped((highest - scores[row]) * per_score, 0.0, last));
    ++ends[buckets_[row]];
  }
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), int64_t{0});
  for (uint32_t row = 0; row < rows; ++row) {
    const auto key = static_cast<uint64_t>(-score_key(scores[row])) ^ (uint64_t{1} << 63);
    entries_[ends[buckets_[row]]++] = {key, row};
  }
  return ends;
}

LabelWeights OrderedMetrics::weigh(std::span<const Entry> entries) const {
  LabelWeights sum;
  for (const Entry& entry : entries) {
    const auto [target, weight] = label(entry.row);
    sum = sum + label_weights(target, weight);
  }
  return sum;
}

int64_t OrderedMetrics::measure(const Metric& metric, const double* scores, int64_t stride,
                                double* values, Workers& workers) {
  const std::span<const double> chosen = choose_rows(metric, scores, stride, workers);
  if (chosen.empty()) return 0;
  const std::vector<int64_t> ends = distribute(chosen);
  const auto buckets = [&](int64_t first, int64_t end) {
    const int64_t begin = first == 0 ? 0 : ends[first - 1];
    return std::span(entries_).subspan(begin, ends[end - 1] - begin);
  };
  constexpr int64_t kStep = kRowsPerTask / kRowsPerBucket;
  std::vector<LabelWeights> above(divide_up(std::ssize(ends), kStep) + 1);
  workers.run_ranges(std::ssize(ends), kStep, [&](int64_t first, int64_t end, int) {
    for (int64_t bucket = first; bucket < end; ++bucket) {
      const auto own = buckets(bucket, bucket + 1);
      if (own.size() > 1) std::ranges::sort(own, {}, &Entry::key);
    }
    above[first / kStep + 1] = weigh(buckets(first, end));
  });
  std::partial_sum(above.begin(), above.end(), above.begin());

  workers.run_ranges(std::ssize(ends), kStep, [&](int64_t first, int64_t end, int) {
    LabelWeights before = above[first / kStep];
    for (auto rest = buckets(first, end); !rest.empty();) {
      size_t ties = 1;
      while (ties < rest.size() && rest[ties].key == rest[0].key) ++ties;
      const LabelWeights tied = weigh(rest.first(ties));
      const double value = ordered_metric(metric.kind, before, tied, above.back());
      for (const Entry& entry : rest.first(ties)) {
        const auto [target, weight] = label(entry.row);
        values[&entry - entries_.data()] = weighted_loss(target * value, weight);
      }
      before = before + tied;
      rest = rest.subspan(ties);
    }
  });
  return std::ssize(chosen);
}

}  // namespace hornbeam::cpu
