// Values a finished tree's leaves, and adds them to the scores. Rows go down the tree afresh and in
// their own order, which streams through memory and covers those that were not sampled.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/phase_clock.cuh"
#include "cuda/routing.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

// Five words, so that neighbours start in different banks.
struct LeafWords {
  uint32_t gradient_low;
  uint32_t gradient_high;
  uint32_t hessian_low;
  uint32_t hessian_high;
  uint32_t rows;
};

HB_DEVICE int4 read_fork(const Fork* fork) { return __ldg(reinterpret_cast<const int4*>(fork)); }

// Calls visit(row, leaf) for this thread's rows. Several walk together, so that their loads
// overlap.
template <bool kPlain, class Visit>
HB_DEVICE void for_each_leaf(const Wave& wave, const Set& set, Visit visit) {
  const Fork* forks = wave.forks[tree_index()];
  const GrownNode* log = logged_nodes(wave, own_tree(wave));
  const int4 root = read_fork(forks);
  const int64_t stride = grid_threads();
  for (int64_t first = grid_thread_index(); first < set.rows; first += kLeafRowsAtOnce * stride) {
    const auto row = [&](int i) { return static_cast<int32_t>(first + i * stride); };
    const auto exists = [&](int i) { return first + i * stride < set.rows; };
    int32_t nodes[kLeafRowsAtOnce] = {};
    int4 reached[kLeafRowsAtOnce];
#pragma unroll
    for (int i = 0; i < kLeafRowsAtOnce; ++i) {
      reached[i] = root;
      if (!exists(i)) reached[i].x = -1;
    }
    for (bool walking = root.x >= 0; walking;) {
      int32_t codes[kLeafRowsAtOnce];
#pragma unroll
      for (int i = 0; i < kLeafRowsAtOnce; ++i) {
        codes[i] = reached[i].x < 0 ? 0 : code_of<kPlain>(set, reached[i].x, row(i));
      }
#pragma unroll
      for (int i = 0; i < kLeafRowsAtOnce; ++i) {
        const int4 fork = reached[i];
        if (fork.x < 0) continue;
        const auto left_codes = [&]() -> const SmallSet& { return log[nodes[i]].left_codes; };
        nodes[i] = fork.y + (goes_left<kPlain>(codes[i], {fork.z, fork.w}, left_codes) ? 0 : 1);
        reached[i] = read_fork(forks + nodes[i]);
      }
      walking = false;
#pragma unroll
      for (const int4& fork : reached) walking |= fork.x >= 0;
    }
#pragma unroll
    for (int i = 0; i < kLeafRowsAtOnce; ++i) {
      if (exists(i)) visit(row(i), nodes[i]);
    }
  }
}

HB_DEVICE void add_to_leaf(GrownNode& leaf, int64_t gradient, int64_t hessian, int64_t rows) {
  add_globally(&leaf.sums.gradient, gradient);
  add_globally(&leaf.sums.hessian, hessian);
  add_globally(&leaf.rows, rows);
}

// Leaves each training row's leaf in the first row list.
template <bool kPlain>
__global__ void __launch_bounds__(kRowThreads) sum_leaves_kernel(Wave wave, int32_t shared_leaves) {
  enter_phase(wave, Phase::kLeaves);
  Tree& tree = own_tree(wave);
  if (tree.job == kNoJob) return;
  const auto nodes = static_cast<int32_t>(wave.batch.records[tree.job].nodes);
  const int32_t shared_nodes = min(nodes, shared_leaves);
  GrownNode* log = logged_nodes(wave, tree);
  // Lanes spread over the copies that fit, or a leaf with most of the rows would serialise them.
  int32_t copies = kWarpThreads;
  while (copies > 1 && shared_nodes * copies > shared_leaves) copies /= 2;
  LeafWords* words = shared_memory<LeafWords>();
  for (int32_t i = thread_index(); i < shared_nodes * copies; i += kRowThreads) words[i] = {};
  __syncthreads();

  const GradientPair* derivatives = derivatives_of(wave, tree.plan);
  const TreeScale scale = tree.scale;
  const Set set = copy_of(own_problem(wave).training);
  for_each_leaf<kPlain>(wave, set, [&](int32_t row, int32_t leaf) {
    const Derivatives<float> pair = read_derivatives(derivatives, row);
    row_list(wave, 0)[row] = leaf;
    if (!(pair.hessian > 0.0F)) return;
    const Derivatives<int64_t> wide = to_wide(pair, scale, 0);
    if (leaf < shared_nodes) {
      LeafWords& own = words[leaf * copies + (lane_index() & (copies - 1))];
      add_with_carry(&own.gradient_low, &own.gradient_high, wide.gradient);
      add_with_carry(&own.hessian_low, &own.hessian_high, wide.hessian);
      atomicAdd(&own.rows, 1U);
    } else {
      add_to_leaf(log[leaf], wide.gradient, wide.hessian, 1);
    }
  });
  __syncthreads();
  for (int32_t node = thread_index(); node < shared_nodes; node += kRowThreads) {
    Sums sums{};
    int64_t rows = 0;
    for (int32_t i = 0; i < copies; ++i) {
      const LeafWords copy = words[node * copies + ((i + lane_index()) & (copies - 1))];
      sums.gradient += join_words(copy.gradient_low, copy.gradient_high);
      sums.hessian += join_words(copy.hessian_low, copy.hessian_high);
      rows += copy.rows;
    }
    if (rows != 0) add_to_leaf(log[node], sums.gradient, sums.hessian, rows);
  }

  if (!is_last_block(&tree.finished_blocks)) return;
  for (int32_t node = thread_index(); node < nodes; node += kRowThreads) {
    const Sums sums{__ldcg(&log[node].sums.gradient), __ldcg(&log[node].sums.hessian)};
    wave.leaf_values[tree_index()][node] = log[node].value =
        leaf_value(sums, scale, tree.plan.settings, log[node].below_run);
  }
}

// One block for each tree.
__global__ void __launch_bounds__(kWarpThreads) keep_monotone_kernel(Wave wave) {
  const Tree& tree = own_tree(wave);
  if (tree.job == kNoJob || !tree.plan.settings.monotone) return;
  const auto nodes = static_cast<int32_t>(wave.batch.records[tree.job].nodes);
  GrownNode* log = logged_nodes(wave, tree);
  if (thread_index() == 0) {
    keep_monotone(log, nodes, own_problem(wave).constraints.features, tree.scale,
                  tree.plan.settings, wave.spans[tree_index()]);
  }
  __syncthreads();
  for (int32_t node = thread_index(); node < nodes; node += kWarpThreads) {
    wave.leaf_values[tree_index()][node] = log[node].value;
  }
}

template <bool kPlain>
__global__ void __launch_bounds__(kRowThreads, kLeafBlocksPerMultiprocessor - (kPlain ? 0 : 1))
    add_leaves_kernel(Wave wave) {
  enter_phase(wave, Phase::kLeaves);
  // No thread of this kernel reads the count.
  if (tree_index() == 0 && grid_thread_index() == 0) ++wave.batch.control->finished_waves;
  const Tree& tree = own_tree(wave);
  if (tree.job == kNoJob) return;
  if (!takes_step(wave.batch.records[tree.job].nodes, tree.plan.settings)) {
    if (grid_thread_index() == 0) logged_nodes(wave, tree)[0].value = 0;
    return;
  }
  const Problem& problem = own_problem(wave);
  const int32_t output = tree.plan.output;
  const double* values = wave.leaf_values[tree_index()];
  const int32_t* leaves = row_list(wave, 0);
  const Set training = copy_of(problem.training);
  for (int32_t row = grid_thread_index(); row < training.rows; row += grid_threads()) {
    training.score(output, row) += values[leaves[row]];
  }
  for (int32_t index = 0; index < problem.evaluation_sets; ++index) {
    const Set set = copy_of(problem.evaluation[index]);
    for_each_leaf<kPlain>(
        wave, set, [&](int32_t row, int32_t leaf) { set.score(output, row) += values[leaf]; });
  }
}

// With a set for each blockIdx.y.
__global__ void __launch_bounds__(kRowThreads) fill_scores_kernel(Wave wave) {
  const Problem& problem = own_problem(wave);
  if (static_cast<int32_t>(blockIdx.y) > problem.evaluation_sets) return;
  const Set set = blockIdx.y == 0 ? problem.training : problem.evaluation[blockIdx.y - 1];
  if (!set.is_fresh) return;
  for (int32_t output = 0; output < wave.outputs; ++output) {
    const double intercept = problem.intercepts[output];
    for (int32_t row = grid_thread_index(); row < set.rows; row += grid_threads()) {
      set.score(output, row) = intercept;
    }
  }
}

int64_t blocks_for_any_set(const Sizes& sizes) {
  return divide_up(std::max(sizes.padded_rows, sizes.evaluation_rows), kRowThreads);
}

}  // namespace

void launch_fill_scores(const Launcher& launcher) {
  const Shape shape{blocks_for_any_set(launcher.sizes()), 1 + launcher.capacity.evaluation_sets(),
                    kRowThreads};
  launch(launcher, shape, fill_scores_kernel);
}

void launch_sum_leaves(const Launcher& launcher) {
  const auto shared_leaves = static_cast<int32_t>(
      std::min<int64_t>(launcher.capacity.nodes() * kWarpThreads, launcher.tuning.shared_leaves));
  launch(launcher, over_rows(launcher, 1, shared_leaves * sizeof(LeafWords)),
         launcher.extras().general_routing ? sum_leaves_kernel<false> : sum_leaves_kernel<true>,
         shared_leaves);
}

void launch_keep_monotone(const Launcher& launcher) {
  launch(launcher, {1, launcher.capacity.trees, kWarpThreads}, keep_monotone_kernel);
}

void launch_add_leaves(const Launcher& launcher) {
  const Shape shape{blocks_for_any_set(launcher.sizes()), launcher.capacity.trees, kRowThreads};
  launch(launcher, shape,
         launcher.extras().general_routing ? add_leaves_kernel<false> : add_leaves_kernel<true>);
}

}  // namespace hornbeam::cuda
