// The three passes of math/fixed_point.h, which also start each tree.
#include <bit>

#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/phase_clock.cuh"
#include "cuda/place_rows.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

// Each output's largest gradient and hessian. Lanes spread over `copies` words of shared memory, so
// that their atomics do not collide. With no copies, there are too many outputs to collide much.
struct Maxima {
  TreeRecord* records;
  int32_t outputs;
  int32_t copies;

  HB_DEVICE uint32_t* global(int32_t which) const {
    GradientStats& stats = records[which / 2].stats;
    return reinterpret_cast<uint32_t*>(which % 2 == 0 ? &stats.largest_gradient
                                                      : &stats.largest_hessian);
  }

  HB_DEVICE void clear() const {
    for (int i = thread_index(); i < 2 * outputs * copies; i += block_threads()) {
      shared_memory<uint32_t>()[i] = 0;
    }
    __syncthreads();
  }

  HB_DEVICE void raise(int32_t which, float size) const {
    if (copies == 0) {
      atomicMax(global(which), __float_as_uint(size));
    } else {
      const int copy = lane_index() & (copies - 1);
      atomicMax(shared_memory<uint32_t>() + which * copies + copy, __float_as_uint(size));
    }
  }

  HB_DEVICE void flush() const {
    __syncthreads();
    if (copies == 0) return;
    for (int which = thread_index(); which < 2 * outputs; which += block_threads()) {
      uint32_t largest = 0;
      for (int i = 0; i < copies; ++i) {
        const int copy = (i + lane_index()) & (copies - 1);
        largest = max(largest, shared_memory<uint32_t>()[which * copies + copy]);
      }
      atomicMax(global(which), largest);
    }
  }
};

__global__ void __launch_bounds__(kRowThreads) sum_spreads_kernel(Wave wave) {
  enter_phase(wave, Phase::kGradients);
  const int32_t round = finished_rounds(wave);
  if (!runs_round(wave, round)) return;
  const Loss loss = own_problem(wave).loss;
  const Set set = copy_of(own_problem(wave).training);
  for (int32_t output = 0; output < wave.outputs; ++output) {
    int64_t sum = 0;
    for (int32_t row = grid_thread_index(); row < set.rows; row += grid_threads()) {
      const double target = set.target(loss.target_column(output), row);
      sum += spread_quanta(loss, target, set.score(output, row), set.weight(row));
    }
    TreeRecord& record = wave.batch.records[round_index(round) * wave.outputs + output];
    block_add(&record.spread_sum, sum, *shared_memory<BlockScratch>());
  }
}

template <class Formula>
__global__ void __launch_bounds__(kRowThreads, kDerivativeBlocksPerMultiprocessor)
    derivatives_kernel(Wave wave, int32_t copies) {
  enter_phase(wave, Phase::kGradients);
  const int32_t round = finished_rounds(wave);
  if (!runs_round(wave, round)) return;
  Problem problem = own_problem(wave);
  const Set set = copy_of(problem.training);
  const RoundInput input = wave.batch.rounds[round_index(round)];
  const int32_t outputs = wave.outputs;
  const Maxima maxima{wave.batch.records + round_index(round) * outputs, outputs, copies};
  problem.loss.spread_sums = &maxima.records->spread_sum;
  problem.loss.spread_stride = sizeof(TreeRecord) / sizeof(int64_t);
  maxima.clear();
  for (int32_t row = grid_thread_index(); row < set.rows; row += grid_threads()) {
    const RowSample& sample = input.row_sample;
    const bool kept =
        sample.keeps(row_number(problem.row_numbers, row),
                     sample.depends_on_targets() ? static_cast<float>(set.target(0, row)) : 0.0F);
    const float weight = kept ? set.weight(row) : 0.0F;
    const auto pair = [&](int output) -> GradientPair& {
      return wave.derivatives[blockIdx.z][int64_t{output} * set.rows + row];
    };
    const auto emit = [&](int output, Derivatives<float> plain) {
      const Derivatives<float> result = weighted(plain, weight);
      pair(output) = {result.gradient, result.hessian};
      maxima.raise(2 * output, magnitude(result.gradient));
      maxima.raise(2 * output + 1, result.hessian);
    };
    if (std::is_same_v<Formula, Supplied> || input.outside_gradients) {
      for (int k = 0; k < outputs; ++k) emit(k, {pair(k).gradient, pair(k).hessian});
    } else if constexpr (!std::is_same_v<Formula, Supplied>) {
      const auto target = [&](int column) { return set.target(column, row); };
      const auto score = [&](int output) { return set.score(output, row); };
      Formula::template derivatives<double>(problem.loss, target, score, emit);
    }
  }
  maxima.flush();
}

// Past the first-level cache, which does not see other blocks' atomics.
HB_DEVICE GradientStats read_finished(const GradientStats& stats) {
  return {__ldcg(&stats.largest_gradient), __ldcg(&stats.largest_hessian),
          __ldcg(&stats.active_rows),      __ldcg(&stats.gradient_size),
          __ldcg(&stats.hessian_size),     __ldcg(&stats.gradient_squares),
          __ldcg(&stats.coarse_rows),      __ldcg(&stats.narrow_hessian)};
}

HB_DEVICE void start_tree(const Wave& wave, int32_t job) {
  TreeRecord& record = wave.batch.records[job];
  Tree& tree = own_tree(wave);
  const TreePlan plan = wave.batch.plans[job];
  const TreeScale scale = choose_scale(read_finished(record.stats), plan.settings);
  record.scale = scale;
  tree.plan = plan;
  tree.scale = scale;
  tree.job = job;
  tree.expansions = 1;
  tree.chunks = 0;
  tree.branches = 0;
  tree.settled = 0;
  tree.first_label = 0;

  Expansion root{};
  root.branch = -1;
  root.least_gain = INFINITY;
  root.rows = plan.rows;
  root.other_slot = kNoSlot;
  root.open_sides = plan.max_splits > 0 ? 1 : 0;
  wave.expansions[tree_index()][0] = root;
  if (wave.child_details.data == nullptr) return;
  for (int side = 0; side < 2; ++side) wave.child_details[tree_index()][side] = {};
}

__global__ void __launch_bounds__(kRowThreads) choose_scales_kernel(Wave wave) {
  enter_phase(wave, Phase::kGradients);
  const int32_t job = own_job(wave);
  if (job == kNoJob) {
    if (grid_thread_index() == 0) own_tree(wave).job = kNoJob;
    return;
  }
  GradientStats& stats = wave.batch.records[job].stats;
  const GradientPair* derivatives = derivatives_of(wave, wave.batch.plans[job]);
  const int32_t rows = wave.batch.plans[job].rows;
  const float gradient_factor = size_factor(stats.largest_gradient);
  const float hessian_factor = size_factor(stats.largest_hessian);
  int64_t gradient_size = 0;
  int64_t hessian_size = 0;
  int64_t gradient_squares = 0;
  int32_t active_rows = 0;
#pragma unroll 4
  for (int32_t row = grid_thread_index(); row < rows; row += grid_threads()) {
    const Derivatives<float> pair = read_derivatives(derivatives, row);
    gradient_size += size_quanta(pair.gradient, gradient_factor);
    hessian_size += size_quanta(pair.hessian, hessian_factor);
    gradient_squares += square_quanta(pair.gradient, gradient_factor);
    active_rows += pair.hessian > 0.0F ? 1 : 0;
  }
  BlockScratch& scratch = *shared_memory<BlockScratch>();
  block_add(&stats.gradient_size, gradient_size, scratch);
  block_add(&stats.hessian_size, hessian_size, scratch);
  block_add(&stats.gradient_squares, gradient_squares, scratch);
  block_add(&stats.active_rows, active_rows, scratch);
  if (is_last_block(&own_tree(wave).finished_blocks) && thread_index() == 0) start_tree(wave, job);
}

struct RootScratch {
  BlockScratch block;
  PlacementScratch placement;
};

// Lists the active rows, clears the root's histogram, and chooses the width of its cells.
__global__ void __launch_bounds__(kMostPartitionThreads) plant_roots_kernel(Wave wave) {
  Tree& tree = own_tree(wave);
  if (tree.job == kNoJob) return;
  RootScratch& scratch = *shared_memory<RootScratch>();
  Expansion& root = wave.expansions[tree_index()][0];
  const GradientPair* derivatives = derivatives_of(wave, tree.plan);
  const TreeScale scale = tree.scale;
  const int32_t rows = tree.plan.rows;
  TreeRecord& record = wave.batch.records[tree.job];
  // Then each row's place is known, and needs no atomic.
  const bool all_active = record.stats.active_rows == rows;
  if (all_active && grid_thread_index() == 0) root.placed = rows;
  int32_t coarse_rows = 0;
  int64_t narrow_hessian = 0;
  for (int32_t first = block_index() * wave.chunk_rows; first < rows;
       first += grid_blocks() * wave.chunk_rows) {
    ChunkShare share;
#pragma unroll
    for (int item = 0; item < kPartitionRowsPerThread; ++item) {
      const int32_t row = first + chunk_index(item);
      const auto pair = row < rows ? read_derivatives(derivatives, row) : Derivatives<float>{};
      coarse_rows += is_coarse(pair, scale) ? 1 : 0;
      narrow_hessian += to_narrow(pair, scale).hessian;
      share.rows[item] = row;
      share.left[item] = pair.hessian > 0.0F;
    }
    if (all_active) {
#pragma unroll
      for (const int32_t row : share.rows) {
        if (row < rows) row_list(wave, 0)[row] = row;
      }
      continue;
    }
    place_rows<false>(share, min(wave.chunk_rows, rows - first), row_list(wave, 0), rows,
                      &root.placed, scratch.placement);
  }

  WideCell* cells = slot_cells<WideCell>(wave, root.new_slot);
  const int64_t cell_count = tree.plan.lines * kGroupFeatures;
  for (int64_t i = grid_thread_index(); i < cell_count; i += grid_threads()) cells[i] = {};

  block_add(&record.stats.coarse_rows, coarse_rows, scratch.block);
  block_add(&record.stats.narrow_hessian, narrow_hessian, scratch.block);
  if (is_last_block(&tree.finished_blocks) && thread_index() == 0) {
    const SplitRules rules =
        make_split_rules(read_finished(record.stats), scale, tree.plan.settings);
    tree.rules = rules;
    record.wide = rules.wide ? 1 : 0;
  }
}

}  // namespace

void launch_derivatives(const Launcher& launcher) {
  const Kind& kind = launcher.capacity.demand.kind;
  const auto maxima = static_cast<uint32_t>(2 * kind.outputs);
  const auto copies = static_cast<int32_t>(
      std::bit_floor(std::min<uint32_t>(kWarpThreads, launcher.tuning.shared_maxima / maxima)));
  const Shape shape{divide_up(launcher.sizes().padded_rows, kRowThreads), 1, kRowThreads,
                    maxima * copies * sizeof(uint32_t)};
  if (Loss{kind.objective}.follows_spread()) {
    launch(launcher, {shape.useful_blocks, 1, kRowThreads, sizeof(BlockScratch)},
           sum_spreads_kernel);
  }
  const auto kernel = with_formula(
      kind.objective, [](auto formula) { return &derivatives_kernel<decltype(formula)>; });
  launch(launcher, shape, kernel, copies);
}

void launch_choose_scales(const Launcher& launcher) {
  launch(launcher, over_rows(launcher, 2, sizeof(BlockScratch)), choose_scales_kernel);
}

void launch_plant_roots(const Launcher& launcher) {
  const Wave& wave = launcher.wave;
  const int64_t items = std::max(wave.padded_rows, wave.slot_cells / 4);
  const Shape shape{divide_up(items, wave.chunk_rows), wave.tree_count, placing_threads(wave),
                    sizeof(RootScratch)};
  launch(launcher, shape, plant_roots_kernel);
}

}  // namespace hornbeam::cuda
