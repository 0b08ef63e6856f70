// The two passes of math/loss_sum.h, with an evaluation set for each blockIdx.y. The first is here
// only for the metrics of rows alone. Every kind leaves its values in Set::losses for the second,
// because float64 arithmetic is dearer than memory on most cards.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/phase_clock.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

__global__ void __launch_bounds__(kRowThreads, kLossBlocksPerMultiprocessor)
    row_metrics_kernel(Wave wave) {
  enter_phase(wave, Phase::kMetrics);
  if (!has_set_to_measure(wave)) return;
  const Problem& problem = own_problem(wave);
  const Set set = copy_of(problem.evaluation[blockIdx.y]);
  for (int32_t which = 0; which < problem.metrics.count; ++which) {
    const Metric& metric = problem.metrics.list[which];
    if (!metric.is_of_rows_alone()) continue;
    double largest = 0;
    for (int32_t row = grid_thread_index(); row < set.rows; row += grid_threads()) {
      const auto target = [&](int column) { return set.target(column, row); };
      const auto score = [&](int output) { return set.score(output, row); };
      const double loss =
          weighted_loss(row_metric<double>(metric, problem.loss, target, score), set.weight(row));
      set.losses_of(which)[row] = loss;
      largest = greater(loss, largest);
    }
    block_raise(&last_loss(wave, which).largest, largest, *shared_memory<BlockScratch>());
  }
}

HB_DEVICE void add_losses(const Set& set, const Metrics& metrics, int32_t which, double factor,
                          int64_t* total) {
  const int32_t values = metrics.list[which].is_of_queries() ? set.queries.count : set.rows;
  int64_t quanta = 0;
  for (int32_t i = grid_thread_index(); i < values; i += grid_threads()) {
    quanta += loss_quanta(set.losses_of(which)[i], factor);
  }
  block_add(total, quanta, *shared_memory<BlockScratch>());
}

__global__ void __launch_bounds__(kRowThreads) sum_losses_kernel(Wave wave) {
  enter_phase(wave, Phase::kMetrics);
  if (!has_set_to_measure(wave)) return;
  const Metrics metrics = own_problem(wave).metrics;
  const Set set = copy_of(own_problem(wave).evaluation[blockIdx.y]);
  for (int32_t which = 0; which < metrics.count; ++which) {
    LossSum& sum = last_loss(wave, which);
    add_losses(set, metrics, which, loss_factor(sum.largest, set.rows), &sum.quanta);
  }
}

// With a factor that a cluster has agreed on.
__global__ void __launch_bounds__(kRowThreads)
    add_losses_kernel(Wave wave, int32_t set, int32_t metric, double factor, int64_t* quanta) {
  const Problem& problem = own_problem(wave);
  add_losses(copy_of(problem.evaluation[set]), problem.metrics, metric, factor, quanta);
}

Shape shape_of(const Launcher& launcher) {
  return {divide_up(launcher.sizes().evaluation_rows, kRowThreads),
          launcher.capacity.evaluation_sets(), kRowThreads, sizeof(BlockScratch)};
}

}  // namespace

void launch_row_metrics(const Launcher& launcher) {
  launch(launcher, shape_of(launcher), row_metrics_kernel);
}

void launch_sum_losses(const Launcher& launcher) {
  launch(launcher, shape_of(launcher), sum_losses_kernel);
}

void launch_add_losses(const Launcher& launcher, int32_t evaluation_set, int32_t metric,
                       double factor, int64_t* quanta) {
  Shape shape = shape_of(launcher);
  shape.trees = 1;
  launch(launcher, shape, add_losses_kernel, evaluation_set, metric, factor, quanta);
}

}  // namespace hornbeam::cuda
