// Values a finished tree's leaves, and adds them to the scores. Rows go down the tree afresh and in
// their own order, which streams through memory and covers those that were not sampled.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

// Five words, so that neighbouring nodes start in different banks.
struct LeafWords {
  uint32_t gradient_low;
  uint32_t gradient_high;
  uint32_t hessian_low;
  uint32_t hessian_high;
  uint32_t rows;
};

HB_DEVICE int32_t find_leaf(const Fork* forks, const Set& set, int32_t row) {
  int32_t node = 0;
  for (;;) {
    const int4 fork = __ldg(reinterpret_cast<const int4*>(forks + node));
    if (fork.x < 0) return node;
    node = fork.y + (BinTest{fork.z, fork.w}.goes_left(set.code(fork.x, row)) ? 0 : 1);
  }
}

HB_DEVICE void add_to_leaf(GrownNode& leaf, int64_t gradient, int64_t hessian, int64_t rows) {
  add_globally(&leaf.sums.gradient, gradient);
  add_globally(&leaf.sums.hessian, hessian);
  add_globally(&leaf.rows, rows);
}

// Leaves each training row's leaf in the first row list.
__global__ void __launch_bounds__(kRowThreads) sum_leaves_kernel(Wave wave, int32_t shared_leaves) {
  Tree& tree = own_tree(wave);
  if (tree.job == kNoJob) return;
  const TreeRecord& record = wave.batch.records[tree.job];
  const auto nodes = static_cast<int32_t>(record.nodes);
  const int32_t shared_nodes = min(nodes, shared_leaves);
  GrownNode* log = wave.batch.log + record.first_node;
  LeafWords* words = shared_memory<LeafWords>();
  for (int32_t node = thread_index(); node < shared_nodes; node += kRowThreads) words[node] = {};
  __syncthreads();

  const Set& set = wave.problem.training;
  const GradientPair* derivatives = derivatives_of(wave, tree.plan);
  const TreeScale scale = tree.scale;
  for (int32_t row = grid_thread_index(); row < set.rows; row += grid_threads()) {
    const Derivatives<float> pair = read_derivatives(derivatives, row);
    const int32_t leaf = find_leaf(wave.forks[blockIdx.y], set, row);
    row_list(wave, 0)[row] = leaf;
    if (!(pair.hessian > 0.0F)) continue;
    const Derivatives<int64_t> wide = to_wide(pair, scale, 0);
    if (leaf < shared_nodes) {
      add_with_carry(&words[leaf].gradient_low, &words[leaf].gradient_high, wide.gradient);
      add_with_carry(&words[leaf].hessian_low, &words[leaf].hessian_high, wide.hessian);
      atomicAdd(&words[leaf].rows, 1U);
    } else {
      add_to_leaf(log[leaf], wide.gradient, wide.hessian, 1);
    }
  }
  __syncthreads();
  for (int32_t node = thread_index(); node < shared_nodes; node += kRowThreads) {
    const LeafWords sums = words[node];
    if (sums.rows == 0) continue;
    add_to_leaf(log[node], join_words(sums.gradient_low, sums.gradient_high),
                join_words(sums.hessian_low, sums.hessian_high), sums.rows);
  }

  if (!is_last_block(&tree.finished_blocks)) return;
  for (int32_t node = thread_index(); node < nodes; node += kRowThreads) {
    const Sums sums{__ldcg(&log[node].sums.gradient), __ldcg(&log[node].sums.hessian)};
    wave.leaf_values[blockIdx.y][node] = leaf_value(sums, scale, tree.plan.settings);
  }
}

__global__ void __launch_bounds__(kRowThreads) add_leaves_kernel(Wave wave) {
  // No thread of this kernel reads the count.
  if (blockIdx.y == 0 && grid_thread_index() == 0) ++wave.batch.control->finished_waves;
  const Tree& tree = own_tree(wave);
  if (tree.job == kNoJob) return;
  const Problem& problem = wave.problem;
  const int32_t output = tree.plan.output;
  const double* values = wave.leaf_values[blockIdx.y];
  const int32_t* leaves = row_list(wave, 0);
  for (int32_t row = grid_thread_index(); row < problem.training.rows; row += grid_threads()) {
    problem.training.score(output, row) += values[leaves[row]];
  }
  for (int32_t index = 0; index < problem.evaluation_sets; ++index) {
    const Set set = problem.evaluation[index];
    for (int32_t row = grid_thread_index(); row < set.rows; row += grid_threads()) {
      set.score(output, row) += values[find_leaf(wave.forks[blockIdx.y], set, row)];
    }
  }
}

__global__ void __launch_bounds__(kRowThreads)
    fill_scores_kernel(Set set, int32_t outputs, const double* intercepts) {
  for (int32_t row = grid_thread_index(); row < set.rows; row += grid_threads()) {
    for (int32_t output = 0; output < outputs; ++output)
      set.score(output, row) = intercepts[output];
  }
}

}  // namespace

void launch_fill_scores(cudaStream_t stream, const Card& card, const Set& set, int32_t outputs,
                        const double* intercepts) {
  const Shape shape{divide_up(set.rows, kRowThreads), 1, kRowThreads};
  launch(stream, card, shape, fill_scores_kernel, set, outputs, intercepts);
}

void launch_sum_leaves(const Launcher& launcher) {
  const Wave& wave = launcher.wave;
  const auto shared_leaves = static_cast<int32_t>(
      std::min<int64_t>(launcher.capacity.nodes(), launcher.tuning.shared_leaves));
  const Shape shape{divide_up(wave.problem.training.rows, kRowThreads), wave.tree_count,
                    kRowThreads, shared_leaves * sizeof(LeafWords)};
  launch(launcher.destination, launcher.card, shape, sum_leaves_kernel, wave, shared_leaves);
}

void launch_add_leaves(const Launcher& launcher) {
  const Wave& wave = launcher.wave;
  const Shape shape{divide_up(wave.problem.most_rows, kRowThreads), wave.tree_count, kRowThreads};
  launch(launcher.destination, launcher.card, shape, add_leaves_kernel, wave);
}

}  // namespace hornbeam::cuda
