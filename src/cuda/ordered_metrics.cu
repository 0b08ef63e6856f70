// AUC and average precision, with an evaluation set for each blockIdx.y. Rows are sorted by falling
// score in tiles, which are merged in pairs. Running sums of their weights then give each row what
// lies above it and what ties with it. All this is done for each of the metrics' orderings in turn.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/phase_clock.cuh"
#include "cuda/sort.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

// A metric that says how to sort the rows, or null if this block has nothing to sort.
HB_DEVICE const Metric* ordering_metric(const Wave& wave, int32_t ordering) {
  if (!has_set_to_measure(wave)) return nullptr;
  const Metrics& metrics = own_problem(wave).metrics;
  for (int32_t which = 0; which < metrics.count; ++which) {
    if (metrics.list[which].ordering == ordering) return metrics.list + which;
  }
  return nullptr;
}

HB_DEVICE OrderedLabel label_of(const Metric& metric, const Loss& loss, const Set& set,
                                const ScoredRow& scored) {
  const auto row = static_cast<int32_t>(scored.index);
  const auto target = [&](int column) { return set.target(column, row); };
  return ordered_label(metric, loss, target, set.weight(row));
}

// Passes of the sort take turns between a set's two orders.
HB_DEVICE ScoredRow* order_after(const Set& set, int merges) {
  return set.orders + (merges % 2 == 0 ? 0 : set.rows);
}

__global__ void __launch_bounds__(kRowThreads)
    sort_tiles_kernel(Wave wave, int32_t ordering, int32_t tile_rows) {
  enter_phase(wave, Phase::kMetrics);
  const Metric* metric = ordering_metric(wave, ordering);
  if (metric == nullptr) return;
  const Set& set = own_problem(wave).evaluation[blockIdx.y];
  ScoredRow* tile = shared_memory<ScoredRow>();
  for (int32_t first = block_index() * tile_rows; first < set.rows;
       first += grid_blocks() * tile_rows) {
    const int32_t count = min(tile_rows, set.rows - first);
    rank_by_score(tile, count, [&](int32_t i) {
      const auto score = [&](int output) { return set.score(output, first + i); };
      return ordered_score(*metric, own_problem(wave).loss, score);
    });
    for (int32_t i = thread_index(); i < count; i += kRowThreads) {
      set.orders[first + i] = {tile[i].key, first + tile[i].index};
    }
  }
}

// A thread finds where its stretch of the result starts in both runs, and merges from there.
__global__ void __launch_bounds__(kRowThreads)
    merge_runs_kernel(Wave wave, int32_t ordering, int32_t run_rows, int merges) {
  if (ordering_metric(wave, ordering) == nullptr) return;
  const Set& set = own_problem(wave).evaluation[blockIdx.y];
  const int32_t rows = set.rows;
  const ScoredRow* from = order_after(set, merges);
  ScoredRow* to = order_after(set, merges + 1);
  for (int32_t first = grid_thread_index() * kMergedRowsPerThread; first < rows;
       first += grid_threads() * kMergedRowsPerThread) {
    const int32_t start = first - first % (2 * run_rows);
    const int32_t middle = start + min(run_rows, rows - start);
    const int32_t end = middle + min(run_rows, rows - middle);
    const auto partner = [&](int32_t left) { return middle + (first - left); };
    int32_t left = first_where(max(start, first - (end - middle)), min(first, middle),
                               [&](int32_t i) { return from[partner(i) - 1].key > from[i].key; });
    int32_t right = partner(left);
    for (int32_t place = first; place < min(first + kMergedRowsPerThread, end); ++place) {
      const bool takes_right = left == middle || (right < end && from[right].key > from[left].key);
      to[place] = from[takes_right ? right++ : left++];
    }
  }
}

struct WeightPrefix {
  LabelWeights before;
  LabelWeights total;
};

HB_DEVICE WeightPrefix weight_prefix(const LabelWeights& own) {
  const Prefix positive = block_prefix(own.positive, *shared_memory<BlockScratch>());
  const Prefix negative = block_prefix(own.negative, *shared_memory<BlockScratch>());
  return {{positive.before, negative.before}, {positive.total, negative.total}};
}

HB_DEVICE int32_t tiles_of(const Set& set) { return (set.rows + kRowThreads - 1) / kRowThreads; }

__global__ void __launch_bounds__(kRowThreads)
    sum_weights_kernel(Wave wave, int32_t ordering, int merges) {
  const Metric* metric = ordering_metric(wave, ordering);
  if (metric == nullptr) return;
  const Set& set = own_problem(wave).evaluation[blockIdx.y];
  const ScoredRow* order = order_after(set, merges);
  LabelWeights* by_tile = set.weights_before + set.rows;
  const int32_t tiles = tiles_of(set);
  for (int32_t tile = block_index(); tile < tiles; tile += grid_blocks()) {
    const int32_t place = tile * kRowThreads + thread_index();
    LabelWeights own;
    if (place < set.rows) {
      const OrderedLabel label = label_of(*metric, own_problem(wave).loss, set, order[place]);
      own = label_weights(label.target, label.weight);
    }
    const WeightPrefix prefix = weight_prefix(own);
    if (place < set.rows) set.weights_before[place] = prefix.before;
    if (thread_index() == 0) by_tile[tile] = prefix.total;
  }
  if (!is_last_block(wave.finished_blocks[blockIdx.z] + blockIdx.y)) return;
  LabelWeights earlier;
  for (int32_t first = 0; first < tiles; first += kRowThreads) {
    const int32_t tile = first + thread_index();
    LabelWeights own;
    if (tile < tiles) own = {__ldcg(&by_tile[tile].positive), __ldcg(&by_tile[tile].negative)};
    const WeightPrefix prefix = weight_prefix(own);
    if (tile < tiles) by_tile[tile] = earlier + prefix.before;
    earlier = earlier + prefix.total;
  }
  if (thread_index() == 0) by_tile[tiles] = earlier;
}

HB_DEVICE LabelWeights weight_before(const Set& set, int32_t place) {
  const LabelWeights* by_tile = set.weights_before + set.rows;
  if (place == set.rows) return by_tile[tiles_of(set)];
  return by_tile[place / kRowThreads] + set.weights_before[place];
}

HB_DEVICE double loss_at(const Set& set, const ScoredRow* order, int32_t place, MetricKind kind,
                         OrderedLabel label) {
  const int64_t key = order[place].key;
  if (label.target == 0) return 0;
  int32_t first = place;
  int32_t end = place + 1;
  if (first > 0 && order[first - 1].key == key) {
    first = first_where(0, first, [&](int32_t i) { return order[i].key == key; });
  }
  if (end < set.rows && order[end].key == key) {
    end = first_where(end, set.rows, [&](int32_t i) { return order[i].key != key; });
  }
  const LabelWeights above = weight_before(set, first);
  const double value =
      ordered_metric(kind, above, weight_before(set, end) - above, weight_before(set, set.rows));
  return weighted_loss(label.target * value, label.weight);
}

__global__ void __launch_bounds__(kRowThreads)
    ordered_metrics_kernel(Wave wave, int32_t ordering, int merges) {
  if (!has_set_to_measure(wave)) return;
  const Metrics& metrics = own_problem(wave).metrics;
  const Set& set = own_problem(wave).evaluation[blockIdx.y];
  for (int32_t which = 0; which < metrics.count; ++which) {
    const Metric metric = metrics.list[which];
    if (metric.ordering != ordering) continue;
    const ScoredRow* order = order_after(set, merges);
    double largest = 0;
    for (int32_t place = grid_thread_index(); place < set.rows; place += grid_threads()) {
      const OrderedLabel label = label_of(metric, own_problem(wave).loss, set, order[place]);
      const double loss = loss_at(set, order, place, metric.kind, label);
      set.losses_of(which)[place] = loss;
      largest = greater(loss, largest);
    }
    block_raise(&last_loss(wave, which).largest, largest, *shared_memory<BlockScratch>());
  }
}

void launch_ordering(const Launcher& launcher, int32_t ordering) {
  const auto rows = static_cast<int32_t>(launcher.sizes().evaluation_rows);
  const int32_t sets = launcher.capacity.evaluation_sets();
  const int32_t tile_rows = launcher.tuning.sorted_tile_rows;
  const Shape by_tile{divide_up(rows, tile_rows), sets, kRowThreads,
                      std::min(tile_rows, rows) * sizeof(ScoredRow)};
  launch(launcher, by_tile, sort_tiles_kernel, ordering, tile_rows);
  const Shape by_stretch{divide_up(rows, kMergedRowsPerThread * kRowThreads), sets, kRowThreads};
  int merges = 0;
  for (int32_t run_rows = tile_rows; run_rows < rows; run_rows *= 2) {
    launch(launcher, by_stretch, merge_runs_kernel, ordering, run_rows, merges++);
  }
  const Shape by_row{divide_up(rows, kRowThreads), sets, kRowThreads, sizeof(BlockScratch)};
  launch(launcher, by_row, sum_weights_kernel, ordering, merges);
  launch(launcher, by_row, ordered_metrics_kernel, ordering, merges);
}

}  // namespace

void launch_ordered_metrics(const Launcher& launcher) {
  for (int32_t ordering = 0; ordering < launcher.sizes().orderings; ++ordering) {
    launch_ordering(launcher, ordering);
  }
}

}  // namespace hornbeam::cuda
