// The derivatives and the metrics of math/ranking.h, with a block for each query.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/phase_clock.cuh"
#include "cuda/sort.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

// Shared memory holds a BlockScratch, then a short query's order, then its Ranked rows.
HB_DEVICE BlockScratch& block_scratch() { return *shared_memory<BlockScratch>(); }

HB_INLINE size_t order_end(int64_t shared_query_rows) {
  return sizeof(BlockScratch) + shared_query_rows * sizeof(ScoredRow);
}

struct Query {
  int32_t start;
  int32_t count;
  bool in_shared_memory;
  const int32_t* rows;
  const ScoredRow* order;

  HB_DEVICE int32_t row_at(int32_t rank) const { return rows[order[rank].index]; }
};

HB_DEVICE Query rank_query(const Problem& problem, const Set& set, int32_t index) {
  const int32_t start = set.queries.starts[index];
  const int32_t count = set.queries.starts[index + 1] - start;
  const bool fits = count <= problem.shared_query_rows;
  const int32_t* rows = set.queries.rows + start;
  ScoredRow* order = fits ? shared_memory<ScoredRow>(sizeof(BlockScratch)) : set.orders + start;
  rank_by_score(order, count, [&](int32_t i) { return set.score(0, rows[i]); });
  return {start, count, fits, rows, order};
}

// The sum over this thread and all before it, in this call and in earlier ones.
HB_DEVICE int64_t running_sum(int64_t value, int64_t& earlier) {
  const Prefix prefix = block_prefix(value, block_scratch());
  const int64_t through = earlier + prefix.before + value;
  earlier += prefix.total;
  return through;
}

template <Objective kObjective, bool kShares>
HB_DEVICE void place_in_ranks(const Problem& problem, const Query& query, Ranked<float>* ranked) {
  const Set& set = problem.training;
  const double top = set.score(0, query.row_at(0));
  int64_t hits = 0;
  int64_t reciprocals = 0;
  for (int32_t first = 0; first < query.count; first += kQueryThreads) {
    const int32_t rank = first + thread_index();
    const bool exists = rank < query.count;
    const float gain = exists ? set.queries.gains[query.start + query.order[rank].index] : 0.0F;
    float discount = 0;
    if constexpr (kObjective == Objective::kMap) {
      const auto own_hits = static_cast<int32_t>(running_sum(is_relevant(gain) ? 1 : 0, hits));
      const int64_t own_reciprocals =
          running_sum(is_relevant(gain) ? reciprocal_quanta(rank) : 0, reciprocals);
      discount = precision_discount(rank, own_hits, own_reciprocals);
    } else if (kObjective == Objective::kNdcg && exists) {
      discount = static_cast<float>(problem.discounts[rank]);
    }
    if (!exists) continue;
    const float score = ranked_score(set.score(0, query.row_at(rank)), top);
    const float share = kShares ? set.queries.shares[query.start + query.order[rank].index] : 0.0F;
    ranked[rank] = {gain,
                    problem.loss.divides_by_distance ? score : 0.0F,
                    ranked_odds(problem.loss, score),
                    static_cast<float>(rank),
                    discount,
                    share};
  }
  __syncthreads();
}

template <Objective kObjective, bool kShares>
HB_DEVICE void pull_pairs(const Problem& problem, const Query& query, const Ranked<float>* ranked,
                          GradientPair* derivatives) {
  const float closest = least_distance(ranked[query.count - 1].score);
  const int32_t depth = problem.loss.ranking_depth;
  int64_t strength = 0;
  for (int32_t rank = thread_index(); rank < query.count; rank += kQueryThreads) {
    const Ranked<float> own = ranked[rank];
    const int32_t partners = rank < depth ? query.count : depth;
    Pulls<float> sums;
    for (int32_t partner = 0; partner < partners; ++partner) {
      pull<kObjective, kShares>(own, ranked[partner], closest, sums);
    }
    derivatives[query.row_at(rank)] = {sums.gradient, sums.hessian};
    strength += strength_quanta(problem.loss, sums.strength);
  }
  const float damping = query_damping(problem.loss, block_prefix(strength, block_scratch()).total);
  for (int32_t rank = thread_index(); rank < query.count; rank += kQueryThreads) {
    GradientPair& pair = derivatives[query.row_at(rank)];
    pair = {pair.gradient * damping, pair.hessian * damping};
  }
  __syncthreads();
}

template <Objective kObjective, bool kShares>
__global__ void __launch_bounds__(kQueryThreads, kRankingBlocksPerMultiprocessor)
    ranking_kernel(Wave wave) {
  enter_phase(wave, Phase::kGradients);
  if (!runs_round(wave, finished_rounds(wave)) || own_round(wave).outside_gradients) return;
  const Problem& problem = own_problem(wave);
  for (int32_t index = block_index(); index < problem.training.queries.count;
       index += grid_blocks()) {
    const Query query = rank_query(problem, problem.training, index);
    Ranked<float>* ranked = query.in_shared_memory
                                ? shared_memory<Ranked<float>>(order_end(problem.shared_query_rows))
                                : problem.ranked + query.start;
    place_in_ranks<kObjective, kShares>(problem, query, ranked);
    pull_pairs<kObjective, kShares>(problem, query, ranked, wave.derivatives[blockIdx.z]);
  }
}

// With a thread for each query, because its sums are of floats.
__global__ void __launch_bounds__(kQueryThreads) listwise_kernel(Wave wave) {
  enter_phase(wave, Phase::kGradients);
  if (!runs_round(wave, finished_rounds(wave)) || own_round(wave).outside_gradients) return;
  const Set set = copy_of(own_problem(wave).training);
  GradientPair* derivatives = wave.derivatives[blockIdx.z];
  for (int32_t index = grid_thread_index(); index < set.queries.count; index += grid_threads()) {
    const int32_t first = set.queries.starts[index];
    const int32_t* rows = set.queries.rows + first;
    listwise_derivatives(
        set.queries.starts[index + 1] - first, [&](int32_t i) { return set.score(0, rows[i]); },
        [&](int32_t i) { return set.queries.gains[first + i]; },
        [&](int32_t i) -> GradientPair& { return derivatives[rows[i]]; });
  }
}

// Returns the sum of its rows' quanta.
HB_DEVICE int64_t measure_query(const Problem& problem, const Set& set, const Query& query,
                                const Metric& metric, double scale) {
  const int32_t ranks = min(query.count, metric.cutoff);
  const auto at = [&](int32_t rank) {
    const int32_t row = query.row_at(rank);
    return PairedRow{set.target(0, row), query.order[rank].key, row};
  };
  int64_t hits = 0;
  int64_t quanta = 0;
  for (int32_t first = 0; first < ranks; first += kQueryThreads) {
    const int32_t rank = first + thread_index();
    const double target = rank < ranks ? set.target(0, query.row_at(rank)) : 0.0;
    const auto own_hits = static_cast<int32_t>(running_sum(is_relevant(target) ? 1 : 0, hits));
    if (rank >= ranks) continue;
    quanta += metric.is_of_pairs() ? paired_metric_quanta(metric.kind, rank, ranks, at, scale)
                                   : ranked_metric_quanta(metric.kind, problem.loss, target, rank,
                                                          problem.discounts[rank], own_hits, scale);
  }
  return block_prefix(quanta, block_scratch()).total;
}

__global__ void __launch_bounds__(kQueryThreads) query_metrics_kernel(Wave wave) {
  enter_phase(wave, Phase::kMetrics);
  if (!has_set_to_measure(wave) || !own_problem(wave).metrics.of_queries) return;
  const Problem& problem = own_problem(wave);
  const Set& set = problem.evaluation[blockIdx.y];
  for (int32_t index = block_index(); index < set.queries.count; index += grid_blocks()) {
    const Query query = rank_query(problem, set, index);
    for (int32_t which = 0; which < problem.metrics.count; ++which) {
      const Metric& metric = problem.metrics.list[which];
      if (!metric.is_of_queries()) continue;
      const double scale = set.queries.scales[int64_t{which} * set.queries.count + index];
      const double loss = query_metric(metric, measure_query(problem, set, query, metric, scale),
                                       scale, set.queries.weights[index]);
      if (thread_index() != 0) continue;
      set.losses_of(which)[index] = loss;
      raise_globally(&last_loss(wave, which).largest, loss);
    }
  }
}

}  // namespace

void launch_ranking(const Launcher& launcher) {
  const Kind& kind = launcher.capacity.demand.kind;
  if (kind.objective == Objective::kListwise) {
    const Shape shape{divide_up(launcher.sizes().queries, kQueryThreads), 1, kQueryThreads};
    return launch(launcher, shape, listwise_kernel);
  }
  const int64_t shared_rows = launcher.sizes().shared_query_rows;
  const Shape shape{launcher.sizes().queries, 1, kQueryThreads,
                    order_end(shared_rows) + shared_rows * sizeof(Ranked<float>)};
  const auto kernel = with_pairs(
      kind.objective, kind.shares_out_pairs,
      [&]<Objective kObjective, bool kShares>() { return &ranking_kernel<kObjective, kShares>; });
  launch(launcher, shape, kernel);
}

void launch_query_metrics(const Launcher& launcher) {
  const Sizes& sizes = launcher.sizes();
  const Shape shape{sizes.evaluation_queries, launcher.capacity.evaluation_sets(), kQueryThreads,
                    order_end(sizes.shared_query_rows)};
  launch(launcher, shape, query_metrics_kernel);
}

}  // namespace hornbeam::cuda
