#include "cpu/ranking.h"

#include <algorithm>
#include <numeric>

namespace hornbeam::cpu {
namespace {

constexpr int64_t kRowsPerTask = 2048;
// Beyond this, sorting costs less than comparing every pair in vectors.
constexpr int32_t kMostRowsCounted = 512;

}  // namespace

int64_t QueryRanker::queries_per_task() const {
  return kRowsPerTask * set_.queries.count() / std::max<int64_t>(set_.rows(), 1) + 1;
}

template <class Visit>
void QueryRanker::for_each_ranked(const double* scores, Workers& workers, Visit visit) {
  const Queries& queries = set_.queries;
  scratch_.resize(workers.size());
  workers.run_ranges(
      queries.count(), queries_per_task(), [&](int64_t begin, int64_t end, int worker) {
        Scratch& scratch = scratch_[worker];
        scratch.keys.resize(queries.longest + kCellGroup);
        scratch.order.resize(queries.longest);
        for (int64_t query = begin; query < end; ++query) {
          const int32_t* rows = &queries.rows[queries.starts[query]];
          const int32_t size = queries.starts[query + 1] - queries.starts[query];
          for (int32_t i = 0; i < size; ++i) scratch.keys[i] = -score_key(scores[rows[i]]);
          if (size <= kMostRowsCounted) {
            kernels_.order_keys(scratch.keys.data(), size, scratch.order.data());
          } else {
            const auto order = std::span(scratch.order).first(size);
            std::iota(order.begin(), order.end(), 0);
            std::ranges::stable_sort(order, {}, [&](int32_t i) { return scratch.keys[i]; });
          }
          visit(query, scratch);
        }
      });
}

void QueryRanker::derive_query(int64_t query, const double* scores, Scratch& scratch,
                               GradientPair* pairs) const {
  const Queries& queries = set_.queries;
  const int32_t first = queries.starts[query];
  const int32_t size = queries.starts[query + 1] - first;
  const int64_t padded = round_up(size, kCellGroup);
  scratch.fields.assign(5 * padded, 0.0F);
  scratch.pairs.resize(padded);
  float* fields = scratch.fields.data();
  const RankedQuery ranked{size,
                           fields + 4 * padded,
                           fields,
                           fields + padded,
                           fields + 2 * padded,
                           fields + 3 * padded,
                           scratch.pairs.data()};
  const auto row_at = [&](int32_t rank) { return queries.rows[first + scratch.order[rank]]; };
  const double top = scores[row_at(0)];
  for (int32_t rank = 0; rank < size; ++rank) {
    ranked.gains[rank] = queries.gains[first + scratch.order[rank]];
    ranked.scores[rank] = ranked_score(scores[row_at(rank)], top);
    ranked.discounts[rank] = static_cast<float>(problem_.discounts[rank]);
  }
  for (int32_t rank = 0; problem_.loss.shares_out_pairs && rank < size; ++rank) {
    ranked.shares[rank] = queries.shares[first + scratch.order[rank]];
  }
  if (problem_.loss.objective == Objective::kMap) {
    int32_t hits = 0;
    int64_t reciprocals = 0;
    for (int32_t rank = 0; rank < size; ++rank) {
      if (is_relevant(ranked.gains[rank])) {
        ++hits;
        reciprocals += reciprocal_quanta(rank);
      }
      ranked.discounts[rank] = precision_discount(rank, hits, reciprocals);
    }
  }
  const float damping = query_damping(problem_.loss, kernels_.pull_query(problem_.loss, ranked));
  for (int32_t rank = 0; rank < size; ++rank) {
    const GradientPair own = ranked.pairs[rank];
    pairs[row_at(rank)] = {own.gradient * damping, own.hessian * damping};
  }
}

void QueryRanker::derive_listwise(const double* scores, GradientPair* pairs,
                                  Workers& workers) const {
  const Queries& queries = set_.queries;
  workers.run_ranges(queries.count(), queries_per_task(), [&](int64_t begin, int64_t end, int) {
    for (int64_t query = begin; query < end; ++query) {
      const int32_t first = queries.starts[query];
      const int32_t* rows = &queries.rows[first];
      listwise_derivatives(
          queries.starts[query + 1] - first, [&](int32_t i) { return scores[rows[i]]; },
          [&](int32_t i) { return queries.gains[first + i]; },
          [&](int32_t i) -> GradientPair& { return pairs[rows[i]]; });
    }
  });
}

void QueryRanker::derive(const double* scores, GradientPair* pairs, Workers& workers) {
  if (problem_.loss.objective == Objective::kListwise)
    return derive_listwise(scores, pairs, workers);
  for_each_ranked(scores, workers, [&](int64_t query, Scratch& scratch) {
    derive_query(query, scores, scratch, pairs);
  });
}

void QueryRanker::measure(size_t metric, const double* scores, double* values, Workers& workers) {
  const Queries& queries = set_.queries;
  const Metric& measured = problem_.metrics[metric];
  for_each_ranked(scores, workers, [&](int64_t query, const Scratch& scratch) {
    const int32_t first = queries.starts[query];
    const int32_t ranks = std::min(queries.starts[query + 1] - first, measured.cutoff);
    const double scale = queries.scales[metric * queries.count() + query];
    const auto at = [&](int32_t rank) {
      const int32_t row = queries.rows[first + scratch.order[rank]];
      return PairedRow{set_.targets[row], -scratch.keys[scratch.order[rank]], row};
    };
    int64_t quanta = 0;
    for (int32_t rank = 0, hits = 0; rank < ranks; ++rank) {
      const double target = at(rank).target;
      hits += is_relevant(target) ? 1 : 0;
      quanta += measured.is_of_pairs()
                    ? paired_metric_quanta(measured.kind, rank, ranks, at, scale)
                    : ranked_metric_quanta(measured.kind, problem_.loss, target, rank,
                                           problem_.discounts[rank], hits, scale);
    }
    values[query] = query_metric(measured, quanta, scale, queries.weights[query]);
  });
}

}  // namespace hornbeam::cpu
