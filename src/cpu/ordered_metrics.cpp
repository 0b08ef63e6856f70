#include "cpu/ordered_metrics.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/radix_sort.h"

namespace hornbeam::cpu {
namespace {

constexpr int64_t kRowsPerTask = 8192;
constexpr int64_t kMostTasks = 128;
// A group is sorted in cache. Dealing to very many at once would itself leave the cache.
constexpr int64_t kRowsPerGroup = 8192;
constexpr int64_t kMostGroups = 1024;
// Two digits of a radix sort, which leave few unequal scores in one place.
constexpr int kPlaceBits = 22;
constexpr int kIndexBits = 32;

struct ScoreRange {
  double lowest;
  double highest;
};

// With a NaN it may be any range, which slows the sort and nothing more.
ScoreRange range_of(std::span<const double> scores, Workers& workers) {
  const auto join = [](ScoreRange a, ScoreRange b) {
    return ScoreRange{lesser(a.lowest, b.lowest), greater(a.highest, b.highest)};
  };
  const auto alone = [](double score) { return ScoreRange{score, score}; };
  std::vector<ScoreRange> parts(divide_up(std::ssize(scores), kRowsPerTask));
  workers.run_ranges(std::ssize(scores), kRowsPerTask, [&](int64_t begin, int64_t end, int) {
    parts[begin / kRowsPerTask] = std::transform_reduce(
        scores.begin() + begin, scores.begin() + end, alone(scores[begin]), join, alone);
  });
  return std::reduce(parts.begin(), parts.end(), parts[0], join);
}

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

inline OrderedLabel OrderedMetrics::label(int64_t row) const {
  if (!labels_.empty()) return labels_[row];
  return {set_.targets[row], set_.weights.empty() ? 1.0F : set_.weights[row]};
}

// Fills the entries, group by group. One more group, with no rows, ends the list.
std::vector<OrderedMetrics::Group> OrderedMetrics::deal(std::span<const double> scores,
                                                        Workers& workers) {
  const int64_t rows = std::ssize(scores);
  const int64_t count = std::min(divide_up(rows, kRowsPerGroup), kMostGroups);
  const ScoreRange range = range_of(scores, workers);
  const auto last = static_cast<double>((count << kPlaceBits) - 1);
  const auto place_of = [last, highest = range.highest,
                         per_score = last / (range.highest - range.lowest)](double score) {
    return static_cast<int64_t>(clamped((highest - score) * per_score, 0.0, last));
  };
  struct Share {
    int64_t next = 0;  // At first, its size.
    LabelWeights weights;
  };
  const int64_t step = std::max(kRowsPerTask, divide_up(rows, kMostTasks));
  std::vector<std::vector<Share>> shares(divide_up(rows, step));  // By task, then by group.
  workers.run_ranges(rows, step, [&](int64_t begin, int64_t end, int) {
    std::vector<Share> own(count);
    for (int64_t row = begin; row < end; ++row) ++own[place_of(scores[row]) >> kPlaceBits].next;
    shares[begin / step] = std::move(own);
  });
  std::vector<Group> groups(count + 1);
  for (int64_t group = 0, next = 0; group < count; groups[++group].first = next) {
    for (std::vector<Share>& own : shares) next += std::exchange(own[group].next, next);
  }
  entries_.resize(rows);
  workers.run_ranges(rows, step, [&](int64_t begin, int64_t end, int) {
    Share* own = shares[begin / step].data();
    for (int64_t row = begin; row < end; ++row) {
      const auto [target, weight] = label(row);
      const int64_t place = place_of(scores[row]);
      Share& share = own[place >> kPlaceBits];
      share.weights = share.weights + label_weights(target, weight);
      entries_[share.next++] = {-score_key(scores[row]),
                                static_cast<uint32_t>(place & ((1 << kPlaceBits) - 1)), weight,
                                target};
    }
  });
  for (int64_t group = 0; group < count; ++group) {
    LabelWeights& below = groups[group + 1].above = groups[group].above;
    for (const std::vector<Share>& own : shares) below = below + own[group].weights;
  }
  return groups;
}

// Returns a word for each entry, in the order of their keys, whose low half is its index.
std::span<const uint64_t> OrderedMetrics::sort(std::span<const Entry> entries,
                                               std::vector<uint64_t>& room) {
  room.resize(std::max(room.size(), 2 * entries.size()));
  for (size_t i = 0; i < entries.size(); ++i)
    room[i] = uint64_t{entries[i].place} << kIndexBits | i;
  const std::span<uint64_t> order = radix_sort(room.data(), entries.size(), kIndexBits);
  const auto key = [&](uint64_t word) { return entries[static_cast<uint32_t>(word)].key; };
  for (size_t first = 0, end = 1; first < order.size(); first = end++) {
    while (end < order.size() && (order[end] ^ order[first]) >> kIndexBits == 0) ++end;
    const std::span<uint64_t> together = order.subspan(first, end - first);
    if (together.size() > 1 && !std::ranges::is_sorted(together, {}, key)) {
      std::ranges::sort(together, {}, key);
    }
  }
  return order;
}

double OrderedMetrics::measure(const Metric& metric, const double* scores, int64_t stride,
                               std::span<double> values, Workers& workers) {
  const std::span<const double> chosen = choose_rows(metric, scores, stride, workers);
  std::ranges::fill(values.subspan(chosen.size()), 0.0);
  if (chosen.empty()) return 0;
  const std::vector<Group> groups = deal(chosen, workers);
  rooms_.resize(workers.size());
  std::vector<double> largest(groups.size() - 1);
  workers.run(std::ssize(largest), [&](int64_t group, int worker) {
    const int64_t first = groups[group].first;
    const auto entries = std::span(entries_).subspan(first, groups[group + 1].first - first);
    const auto entry = [&](uint64_t word) -> const Entry& {
      return entries[static_cast<uint32_t>(word)];
    };
    const LabelWeights all = groups.back().above;
    LabelWeights above = groups[group].above;
    double* next = values.data() + first;
    double top = 0;
    for (auto rest = sort(entries, rooms_[worker]); !rest.empty();) {
      LabelWeights tied;
      size_t ties = 0;
      do {
        tied = tied + label_weights(entry(rest[ties]).target, entry(rest[ties]).weight);
      } while (++ties < rest.size() && entry(rest[ties]).key == entry(rest[0]).key);
      // Bounded before the target comes in, on which a branch could not be predicted.
      const double value = weighted_loss(ordered_metric(metric.kind, above, tied, all), 1.0F);
      for (const uint64_t word : rest.first(ties)) {
        *next = entry(word).target * value * entry(word).weight;
        top = greater(*next++, top);
      }
      above = above + tied;
      rest = rest.subspan(ties);
    }
    largest[group] = top;
  });
  return std::ranges::max(largest);
}

}  // namespace hornbeam::cpu
