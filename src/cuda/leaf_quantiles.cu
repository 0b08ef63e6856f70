// Values all of a tree's leaves as in math/leaf_quantile.h, by radix selection. Each pass weighs
// the rows by the next digit of their key, and its last block picks each leaf's digit. Where the
// loss interpolates, one more pass finds what lies next to the key.
#include "base/selection.h"
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/wave.cuh"
#include "math/leaf_quantile.h"

namespace hornbeam::cuda {
namespace {

constexpr int kFirstShift = 32 - kDigitBits;

HB_DEVICE int64_t row_weight(const Loss& loss, const Set& set, const Tree& tree,
                             const GradientPair* derivatives, int32_t row) {
  const bool needs_target = loss.objective == Objective::kRelativeError;
  const double target = needs_target ? set.target(loss.target_column(tree.plan.output), row) : 0;
  return quantile_weight(loss, read_derivatives(derivatives, row).hessian, target, tree.scale);
}

// These two say where a pass finds each leaf's key so far, and puts the weights of its digits.
struct OwnDigits {
  static constexpr int kBits = kDigitBits;
  Selection* selections;

  HB_DEVICE int32_t leaf_of(int32_t node) const { return node; }
  HB_DEVICE uint32_t key(int32_t leaf) const { return selections[leaf].key; }
  HB_DEVICE int64_t* weights(int32_t leaf) const { return selections[leaf].weights; }
};

struct ClusterDigits {
  static constexpr int kBits = kKeyDigitBits;
  DigitOrder order;

  HB_DEVICE int32_t leaf_of(int32_t node) const { return order.leaf_numbers[node]; }
  HB_DEVICE uint32_t key(int32_t leaf) const { return order.keys[leaf]; }
  HB_DEVICE int64_t* weights(int32_t leaf) const {
    return order.weights + (int64_t{leaf} << kBits);
  }
};

// sum_leaves left each row's node in the first row list, and the keys take the second.
template <class Digits>
HB_DEVICE void weigh_digits(const Wave& wave, const Tree& tree, const Digits& digits, int shift,
                            int32_t shared_leaves) {
  constexpr int kValues = 1 << Digits::kBits;
  const bool is_first = shift + Digits::kBits == 32;
  const Set set = copy_of(own_problem(wave).training);
  const int32_t output = tree.plan.output;
  const Loss loss = own_problem(wave).loss;
  const int32_t column = loss.target_column(output);
  const GradientPair* derivatives = derivatives_of(wave, tree.plan);
  const int32_t* nodes = row_list(wave, 0);
  auto* keys = reinterpret_cast<uint32_t*>(row_list(wave, 1));
  uint2* cells = shared_memory<uint2>();
  for (int i = thread_index(); i < shared_leaves * kValues; i += kRowThreads) cells[i] = {};
  __syncthreads();
  for (int32_t row = grid_thread_index(); row < set.rows; row += grid_threads()) {
    if (is_first) keys[row] = residual_key(set.target(column, row), set.score(output, row));
    const int32_t leaf = digits.leaf_of(nodes[row]);
    const uint32_t digit = (keys[row] ^ (is_first ? 0 : digits.key(leaf))) >> shift;
    if (digit >= kValues) continue;
    const int64_t weight = row_weight(loss, set, tree, derivatives, row);
    if (weight == 0) continue;
    if (leaf < shared_leaves) {
      uint2& cell = cells[leaf * kValues + digit];
      add_with_carry(&cell.x, &cell.y, weight);
    } else {
      add_globally(digits.weights(leaf) + digit, weight);
    }
  }
  __syncthreads();
  for (int i = thread_index(); i < shared_leaves * kValues; i += kRowThreads) {
    const int64_t weight = join_words(cells[i].x, cells[i].y);
    if (weight != 0) add_globally(digits.weights(i / kValues) + i % kValues, weight);
  }
}

__global__ void __launch_bounds__(kRowThreads)
    weigh_residuals_kernel(Wave wave, DigitOrder order, int32_t shared_leaves) {
  weigh_digits(wave, own_tree(wave), ClusterDigits{order}, order.shift, shared_leaves);
}

// The goal never rises with the key, so the quantile lies under the first digit whose highest key
// reaches it.
HB_DEVICE uint32_t pick_digit(Selection& selection, int shift, const QuantileGoal& goal) {
  uint32_t key = shift == kFirstShift ? 0 : selection.key;
  int64_t below = shift == kFirstShift ? 0 : selection.below;
  const uint32_t step = 1U << shift;
  bool found = false;
#pragma unroll 4
  for (int64_t& cell : selection.weights) {
    const int64_t through = below + __ldcg(&cell);
    cell = 0;
    found = found || through >= goal.at(key + (step - 1));
    if (found) continue;
    below = through;
    key += step;
  }
  selection.below = below;
  selection.key = key;
  return key;
}

HB_DEVICE QuantileGoal interpolated_goal(Selection& selection, int shift, const Loss& loss,
                                         const Tree& tree) {
  if (shift == kFirstShift) {
    selection.total = selection.previous = selection.inverted_row = 0;
    for (const int64_t& cell : selection.weights) selection.total += __ldcg(&cell);
  }
  const int64_t goal =
      leaf_interpolation(selection.total, loss, tree.plan.output, tree.scale).goal();
  return {goal, goal};
}

__global__ void __launch_bounds__(kRowThreads)
    leaf_quantiles_kernel(Wave wave, int shift, int32_t shared_selections) {
  Tree& tree = own_tree(wave);
  if (tree.job == kNoJob) return;
  const auto nodes = static_cast<int32_t>(wave.batch.records[tree.job].nodes);
  weigh_digits(wave, tree, OwnDigits{wave.selections[tree_index()]}, shift,
               min(nodes, shared_selections));
  if (!is_last_block(&tree.finished_blocks)) return;
  GrownNode* log = logged_nodes(wave, tree);
  for (int32_t node = thread_index(); node < nodes; node += kRowThreads) {
    const int64_t weight = log[node].sums.hessian;
    if (weight == 0) continue;
    const Loss& loss = own_problem(wave).loss;
    Selection& selection = wave.selections[tree_index()][node];
    const QuantileGoal goal = loss.interpolates ? interpolated_goal(selection, shift, loss, tree)
                                                : quantile_goal(weight, loss, tree.plan.output,
                                                                tree.scale, tree.plan.settings);
    const uint32_t key = pick_digit(selection, shift, goal);
    if (shift > 0) continue;
    wave.leaf_values[tree_index()][node] = log[node].value =
        value_of_step(residual_of(key), tree.plan.settings);
  }
}

HB_DEVICE void find_neighbours(const Wave& wave, const Tree& tree, int32_t shared_nodes) {
  const GradientPair* derivatives = derivatives_of(wave, tree.plan);
  const int32_t* leaves = row_list(wave, 0);
  const auto* keys = reinterpret_cast<const uint32_t*>(row_list(wave, 1));
  Selection* selections = wave.selections[tree_index()];
  uint2* cells = shared_memory<uint2>();
  for (int i = thread_index(); i < shared_nodes; i += kRowThreads) cells[i] = {};
  __syncthreads();
  for (int32_t row = grid_thread_index(); row < tree.plan.rows; row += grid_threads()) {
    if (!(read_derivatives(derivatives, row).hessian > 0.0F)) continue;
    const int32_t leaf = leaves[row];
    Selection& selection = selections[leaf];
    const bool is_shared = leaf < shared_nodes;
    if (keys[row] < selection.key) {
      atomicMax(is_shared ? &cells[leaf].x : &selection.previous, keys[row]);
    } else if (keys[row] == selection.key) {
      atomicMax(is_shared ? &cells[leaf].y : &selection.inverted_row, ~static_cast<uint32_t>(row));
    }
  }
  __syncthreads();
  for (int i = thread_index(); i < shared_nodes; i += kRowThreads) {
    if (cells[i].x != 0) atomicMax(&selections[i].previous, cells[i].x);
    if (cells[i].y != 0) atomicMax(&selections[i].inverted_row, cells[i].y);
  }
}

__global__ void __launch_bounds__(kRowThreads)
    interpolate_leaves_kernel(Wave wave, int32_t shared_selections) {
  Tree& tree = own_tree(wave);
  if (tree.job == kNoJob) return;
  const auto nodes = static_cast<int32_t>(wave.batch.records[tree.job].nodes);
  find_neighbours(wave, tree, min(nodes, shared_selections));
  if (!is_last_block(&tree.finished_blocks)) return;
  const Problem& problem = own_problem(wave);
  GrownNode* log = logged_nodes(wave, tree);
  for (int32_t node = thread_index(); node < nodes; node += kRowThreads) {
    if (log[node].sums.hessian == 0) continue;
    const Selection& selection = wave.selections[tree_index()][node];
    const auto row = static_cast<int32_t>(~__ldcg(&selection.inverted_row));
    const Neighbourhood near{
        residual_of(selection.key), residual_of(__ldcg(&selection.previous)), selection.below,
        row_weight(problem.loss, problem.training, tree, derivatives_of(wave, tree.plan), row)};
    const Interpolation quantile =
        leaf_interpolation(selection.total, problem.loss, tree.plan.output, tree.scale);
    wave.leaf_values[tree_index()][node] = log[node].value =
        value_of_step(quantile.value(near), tree.plan.settings);
  }
}

}  // namespace

void launch_leaf_quantiles(const Launcher& launcher) {
  const auto shared_selections = static_cast<int32_t>(
      std::min<int64_t>(launcher.capacity.nodes(), launcher.tuning.shared_selections));
  const Shape shape = over_rows(launcher, 4, shared_selections * sizeof(uint2[kDigits]));
  for (int shift = kFirstShift; shift >= 0; shift -= kDigitBits) {
    launch(launcher, shape, leaf_quantiles_kernel, shift, shared_selections);
  }
  if (!launcher.capacity.demand.kind.interpolates) return;
  launch(launcher, shape, interpolate_leaves_kernel, shared_selections);
}

void launch_weigh_residuals(const Launcher& launcher, const DigitOrder& order) {
  constexpr int kLeafBytes = sizeof(uint2) << kKeyDigitBits;
  const int32_t shared_leaves = std::min(
      {order.leaves, launcher.tuning.shared_selections, launcher.card.shared_bytes / kLeafBytes});
  launch(launcher, over_rows(launcher, 16, size_t{kLeafBytes} * shared_leaves),
         weigh_residuals_kernel, order, shared_leaves);
}

}  // namespace hornbeam::cuda
