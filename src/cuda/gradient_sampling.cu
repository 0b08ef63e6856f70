// The two passes of math/gradient_sample.h, for each tree of a wave.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/phase_clock.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

struct CountScratch {
  BlockScratch block;
  uint32_t rows[kGradientBuckets];
};

// Takes the counts, and leaves zeros for the next round.
HB_DEVICE void choose_cutoff(GradientCounts& counts, float share, CountScratch& scratch) {
  int64_t own_rows = 0;
  for (int bucket = thread_index(); bucket < kGradientBuckets; bucket += kRowThreads) {
    scratch.rows[bucket] = atomicExch(&counts.rows[bucket], 0U);
    own_rows += scratch.rows[bucket];
  }
  const int64_t active_rows = block_prefix(own_rows, scratch.block).total;
  const float cutoff = find_cutoff(active_rows, share, [&](float trial) {
    int64_t kept = 0;
    for (uint32_t bucket = threadIdx.x; bucket < kGradientBuckets; bucket += kRowThreads) {
      const int64_t rows = scratch.rows[bucket];
      if (rows != 0) kept += rows * keep_chance(bucket, trial, share);
    }
    return block_prefix(kept, scratch.block).total;
  });
  if (thread_index() == 0) counts.cutoff = cutoff;
}

__global__ void __launch_bounds__(kRowThreads)
    count_gradients_kernel(Wave wave, bool has_all_rows) {
  enter_phase(wave, Phase::kGradients);
  const int32_t job = own_job(wave);
  if (job == kNoJob) return;
  const GradientSample sample = own_round(wave).gradient_sample;
  if (sample.keeps_all()) return;
  CountScratch& scratch = *shared_memory<CountScratch>();
  GradientCounts& counts = *wave.gradient_counts[tree_index()];
  for (int i = thread_index(); i < kGradientBuckets; i += kRowThreads) scratch.rows[i] = 0;
  __syncthreads();
  const GradientPair* derivatives = derivatives_of(wave, wave.batch.plans[job]);
  const int32_t rows = wave.batch.plans[job].rows;
  for (int32_t row = grid_thread_index(); row < rows; row += grid_threads()) {
    const Derivatives<float> pair = read_derivatives(derivatives, row);
    if (pair.hessian > 0.0F) atomicAdd(&scratch.rows[gradient_bucket(pair.gradient)], 1U);
  }
  __syncthreads();
  for (int bucket = thread_index(); bucket < kGradientBuckets; bucket += kRowThreads) {
    if (scratch.rows[bucket] != 0) atomicAdd(&counts.rows[bucket], scratch.rows[bucket]);
  }
  if (!has_all_rows || !is_last_block(&own_tree(wave).finished_blocks)) return;
  choose_cutoff(counts, sample.share, scratch);
  // The maxima so far are of rows that may not stay.
  if (thread_index() == 0) wave.batch.records[job].stats = {};
}

__global__ void __launch_bounds__(kRowThreads) thin_rows_kernel(Wave wave) {
  const int32_t job = own_job(wave);
  if (job == kNoJob) return;
  const GradientSample sample = own_round(wave).gradient_sample;
  if (sample.keeps_all()) return;
  const TreePlan& plan = wave.batch.plans[job];
  const uint64_t key = sample.key_of(plan.output);
  const float cutoff = wave.gradient_counts[tree_index()]->cutoff;
  GradientPair* derivatives = derivatives_of(wave, plan);
  const int32_t rows = plan.rows;
  const uint32_t* row_numbers = own_problem(wave).row_numbers;
  Derivatives<float> largest{};
  for (int32_t row = grid_thread_index(); row < rows; row += grid_threads()) {
    const GradientPair pair = derivatives[row];
    const Derivatives<float> kept = thin<float>(
        {pair.gradient, pair.hessian}, row_number(row_numbers, row), key, cutoff, sample.share);
    derivatives[row] = {kept.gradient, kept.hessian};
    largest = {greater(magnitude(kept.gradient), largest.gradient),
               greater(kept.hessian, largest.hessian)};
  }
  GradientStats& stats = wave.batch.records[job].stats;
  block_raise(&stats.largest_gradient, largest.gradient, *shared_memory<BlockScratch>());
  block_raise(&stats.largest_hessian, largest.hessian, *shared_memory<BlockScratch>());
}

}  // namespace

void launch_count_gradients(const Launcher& launcher, bool has_all_rows) {
  launch(launcher, over_rows(launcher, 2, sizeof(CountScratch)), count_gradients_kernel,
         has_all_rows);
}

void launch_thin_rows(const Launcher& launcher) {
  launch(launcher, over_rows(launcher, 2, sizeof(BlockScratch)), thin_rows_kernel);
}

}  // namespace hornbeam::cuda
