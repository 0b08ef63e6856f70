// The two passes of math/loss_sum.h over each evaluation set.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

HB_DEVICE LossSum* last_losses(const Wave& wave) {
  return wave.batch.losses + int64_t{finished_rounds(wave) - 1} * wave.problem.evaluation_sets;
}

// Keeps the rows' losses, because float64 arithmetic is dearer than memory on most cards.
template <class Formulas>
__global__ void __launch_bounds__(kRowThreads, kLossBlocksPerMultiprocessor)
    row_losses_kernel(Wave wave) {
  if (wave.batch.control->stopped != 0) return;
  const Problem& problem = wave.problem;
  for (int32_t index = 0; index < problem.evaluation_sets; ++index) {
    const Set set = problem.evaluation[index];
    double largest = 0;
    for (int32_t row = grid_thread_index(); row < set.rows; row += grid_threads()) {
      const auto score = [&](int output) { return set.score(output, row); };
      const double loss =
          weighted_loss(Formulas::row_loss(problem.loss, set.targets[row], score), set.weight(row));
      set.row_losses[row] = loss;
      largest = greater(loss, largest);
    }
    const int64_t bits = block_reduce(bits_as<int64_t>(largest), *shared_memory<BlockScratch>(),
                                      [](int64_t a, int64_t b) { return greater(a, b); });
    if (thread_index() == 0) {
      atomicMax(reinterpret_cast<unsigned long long*>(&last_losses(wave)[index].largest),
                static_cast<unsigned long long>(bits));
    }
  }
}

__global__ void __launch_bounds__(kRowThreads) sum_losses_kernel(Wave wave) {
  if (wave.batch.control->stopped != 0) return;
  for (int32_t index = 0; index < wave.problem.evaluation_sets; ++index) {
    const Set set = wave.problem.evaluation[index];
    LossSum& sum = last_losses(wave)[index];
    const double factor = loss_factor(sum.largest, set.rows);
    int64_t quanta = 0;
    for (int32_t row = grid_thread_index(); row < set.rows; row += grid_threads()) {
      quanta += loss_quanta(set.row_losses[row], factor);
    }
    block_add(&sum.quanta, quanta, *shared_memory<BlockScratch>());
  }
}

}  // namespace

void launch_losses(const Launcher& launcher) {
  const Problem& problem = launcher.wave.problem;
  if (problem.evaluation_sets == 0) return;
  const Shape shape{divide_up(problem.most_rows, kRowThreads), 1, kRowThreads,
                    sizeof(BlockScratch)};
  const auto row_losses = with_objective(
      problem.loss.objective, [](auto formulas) { return &row_losses_kernel<decltype(formulas)>; });
  launch(launcher.destination, launcher.card, shape, row_losses, launcher.wave);
  launch(launcher.destination, launcher.card, shape, sum_losses_kernel, launcher.wave);
}

}  // namespace hornbeam::cuda
