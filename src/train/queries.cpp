#include "train/queries.h"

#include <algorithm>
#include <numeric>

#include "math/ranking.h"
#include "train/row_sums.h"

namespace hornbeam {
namespace {

std::span<const int32_t> rows_of(const Queries& queries, int64_t query) {
  return {queries.rows.begin() + queries.starts[query],
          queries.rows.begin() + queries.starts[query + 1]};
}

// One over the sum of a metric's terms in the best order, or zero if no row is relevant.
double best_scale(MetricKind kind, int32_t cutoff, const Loss& loss, std::span<const int32_t> rows,
                  std::span<const double> targets, std::span<const double> discounts) {
  std::vector<double> gains;
  for (const int32_t row : rows) {
    const double gain =
        kind == MetricKind::kNdcg ? relevance_gain(loss, targets[row]) : targets[row];
    if (is_relevant(gain)) gains.push_back(gain);
  }
  const int64_t ranks = std::min<int64_t>(cutoff, std::ssize(gains));
  auto best = static_cast<double>(ranks);
  if (kind == MetricKind::kNdcg) {
    std::ranges::sort(gains, std::greater());
    best = 0;
    for (int64_t rank = 0; rank < ranks; ++rank) best += gains[rank] * discounts[rank];
  }
  return best > 0 ? 1 / best : 0;
}

// For a metric of pairs, it is zero where the query has no value.
double metric_scale(const Metric& metric, std::span<const int32_t> rows,
                    std::span<const double> targets, const TrainingProblem& problem) {
  const auto size = static_cast<double>(rows.size());
  if (!metric.is_of_queries()) return 0;
  if (metric.kind == MetricKind::kPrecision) return 1 / std::min<double>(metric.cutoff, size);
  if (metric.kind == MetricKind::kQueryAuc) return size < 3 ? 0 : 2 / (size * (size - 1));
  if (metric.kind == MetricKind::kQueryPrecisionArea) {
    double positives = 0;
    for (const int32_t row : rows) positives += targets[row];
    return positives > 0x1p-32 && positives < size ? 1 / positives : 0;
  }
  return best_scale(metric.kind, metric.cutoff, problem.loss, rows, targets, problem.discounts);
}

// Each row's is 2^target - 1/2, where XE-NDCG would draw the half at random.
void add_listwise_gains(Queries& queries, std::span<const int32_t> rows,
                        std::span<const double> targets) {
  const auto gain = [&](int32_t row) { return relevance_gain({}, targets[row]) + 0.5; };
  double total = 0;
  for (const int32_t row : rows) total += gain(row);
  for (const int32_t row : rows) queries.gains.push_back(static_cast<float>(gain(row) / total));
}

// One over the number of rows with another target.
void add_shares(Queries& queries, std::span<const int32_t> rows, std::span<const double> targets) {
  std::vector<double> sorted;
  for (const int32_t row : rows) sorted.push_back(targets[row]);
  std::ranges::sort(sorted);
  for (const int32_t row : rows) {
    const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), targets[row]);
    const size_t partners = rows.size() - (end - first);
    queries.shares.push_back(1.0F / static_cast<float>(std::max<size_t>(partners, 1)));
  }
}

}  // namespace

Queries group_queries(std::span<const int64_t> ids) {
  Queries queries;
  if (ids.empty()) return queries;
  queries.rows.resize(ids.size());
  std::iota(queries.rows.begin(), queries.rows.end(), 0);
  if (!std::ranges::is_sorted(ids)) {
    std::ranges::stable_sort(queries.rows, {}, [&](int32_t row) { return ids[row]; });
  }
  queries.starts.push_back(0);
  for (int32_t end = 1; end <= std::ssize(ids); ++end) {
    if (end < std::ssize(ids) && ids[queries.rows[end]] == ids[queries.rows[end - 1]]) continue;
    queries.longest = std::max(queries.longest, end - queries.starts.back());
    queries.starts.push_back(end);
  }
  return queries;
}

std::vector<uint32_t> query_leaders(const LabelledTable& set) {
  const Queries queries = group_queries(set.queries);
  std::vector<uint32_t> leaders(set.queries.size());
  for (int64_t query = 0; query < queries.count(); ++query) {
    const auto rows = rows_of(queries, query);
    for (const int32_t row : rows) leaders[row] = set.row_numbers[rows[0]];
  }
  return leaders;
}

std::vector<double> rank_discounts(int64_t ranks) {
  std::vector<double> discounts(ranks);
  for (int64_t rank = 0; rank < ranks; ++rank) discounts[rank] = rank_discount(rank);
  return discounts;
}

void add_gains(Queries& queries, std::span<const double> targets, const Loss& loss,
               const Params& params, std::span<const double> discounts) {
  const bool is_ndcg = loss.objective == Objective::kNdcg;
  const MetricKind kind = is_ndcg ? MetricKind::kNdcg : MetricKind::kMap;
  const int32_t depth = !is_ndcg && params.map_counts_all_relevant ? INT32_MAX : loss.ranking_depth;
  for (int64_t query = 0; query < queries.count(); ++query) {
    const auto rows = rows_of(queries, query);
    if (loss.shares_out_pairs) add_shares(queries, rows, targets);
    if (loss.objective == Objective::kListwise) {
      add_listwise_gains(queries, rows, targets);
      continue;
    }
    const double scale = best_scale(kind, depth, loss, rows, targets, discounts);
    for (const int32_t row : rows) {
      double gain = targets[row];
      if (loss.objective == Objective::kMap) gain = is_relevant(gain) ? scale : 0;
      if (is_ndcg) gain = relevance_gain(loss, gain) * scale;
      queries.gains.push_back(static_cast<float>(std::clamp(gain, -1e30, 1e30)));
    }
  }
}

void put_ties_in_worst_order(Queries& queries, std::span<const double> targets) {
  for (int64_t query = 0; query < queries.count(); ++query) {
    std::ranges::stable_sort(queries.rows.begin() + queries.starts[query],
                             queries.rows.begin() + queries.starts[query + 1], {},
                             [&](int32_t row) { return targets[row]; });
  }
}

void add_metric_scales(Queries& queries, std::span<const double> targets, const Weights& weights,
                       const TrainingProblem& problem) {
  for (int64_t query = 0; query < queries.count(); ++query) {
    const auto rows = rows_of(queries, query);
    ExactSum sum;
    for (const int32_t row : rows) sum.add(weights[row]);
    queries.weights.push_back(static_cast<float>(sum.divided_by(static_cast<double>(rows.size()))));
  }
  for (const Metric& metric : problem.metrics) {
    for (int64_t query = 0; query < queries.count(); ++query) {
      queries.scales.push_back(metric_scale(metric, rows_of(queries, query), targets, problem));
    }
  }
}

}  // namespace hornbeam
