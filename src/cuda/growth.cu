// Ends a step, with one block for each tree: accepts the children's splits, then either plans the
// next step's expansions or, if no branch is open, writes out the finished tree.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/order.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

struct GrowthScratch {
  BlockScratch block;
  OrderScratch order;
  int64_t first_node;
  int32_t chosen[kMaxExpansions];  // Positions in the order.
  int32_t free_slots[kMaxSlots];
  int32_t held[kMaxSlots];
};

HB_DEVICE GrowthScratch& scratch() { return *shared_memory<GrowthScratch>(); }

constexpr int32_t kNoCandidate = -1;

// The place of the best candidate of this thread's child, if that was searched.
HB_DEVICE int32_t best_candidate(const Wave& wave, const Tree& tree) {
  const int32_t count = tree.plan.candidates;
  if (thread_index() >= 2 * tree.expansions || count == 0) return kNoCandidate;
  const Expansion& expansion = wave.expansions[tree_index()][thread_index() / 2];
  if (!child_of(expansion, thread_index() % 2).open) return kNoCandidate;
  const int32_t first = thread_index() * count;
  Split best;
  int32_t best_place = first;
#pragma unroll 4
  for (int32_t place = first; place < first + count; ++place) {
    const Split split = wave.candidates[tree_index()][place].split;
    if (is_better(split, best)) {
      best = split;
      best_place = place;
    }
  }
  return best_place;
}

// This thread's child as a branch. A gain of zero means that there is none.
template <bool kDetailed>
HB_DEVICE Branch accept_split(const Wave& wave, const Tree& tree, int32_t candidate) {
  if (candidate == kNoCandidate) return {};
  const Expansion& expansion = wave.expansions[tree_index()][thread_index() / 2];
  const int side = thread_index() % 2;
  const Child child = child_of(expansion, side);
  const Candidate best = wave.candidates[tree_index()][candidate];
  StepRange steps;
  if constexpr (kDetailed) steps = wave.child_details[tree_index()][thread_index()].limits.steps;
  const int32_t depth = expansion.child_depth;
  const auto opens = [&](const Sums& sums) {
    return may_split(depth + 1, sums, tree.rules, tree.plan.settings) ? 1 : 0;
  };
  Branch branch;
  branch.birth = depth == 0 ? 0 : birth_of_child(expansion.branch, side);
  branch.gain = accepted_gain(best.split, node_terms(best.total, steps, tree.rules), tree.rules);
  branch.least_gain = lesser(branch.gain, expansion.least_gain);
  branch.feature = best.split.feature;
  branch.bin = best.split.bin;
  branch.depth = depth;
  branch.first_row = child.first_row;
  branch.rows = child.rows;
  branch.slot = child.slot;
  int32_t missing_as = kNoBin;
  if (kDetailed && branch.feature >= 0) {
    missing_as = own_problem(wave).constraints.features[branch.feature].missing_as;
  }
  branch.missing_left = missing_goes_left(best.split, best.total, missing_as) ? 1 : 0;
  branch.open_sides =
      static_cast<int16_t>(opens(best.split.left) + 2 * opens(best.total - best.split.left));
  return branch;
}

template <bool kDetailed>
HB_DEVICE bool is_categorical(const Wave& wave, int32_t feature) {
  const Problem& problem = own_problem(wave);
  return kDetailed && problem.categorical && problem.constraints.features[feature].categorical != 0;
}

HB_DEVICE void detail_branch(const Wave& wave, int32_t candidate, BranchDetail& detail) {
  const Candidate& best = wave.candidates[tree_index()][candidate];
  const ChildDetail& child = wave.child_details[tree_index()][thread_index()];
  detail.limits = child.limits;
  if (own_tree(wave).plan.columns.retires) detail.limits.retired = ~child.useful_columns;
  detail.left = best.split.left;
  detail.total = best.total;
  detail.left_codes = {};
  if (is_categorical<true>(wave, best.split.feature)) {
    detail.left_codes = wave.candidate_codes[tree_index()][candidate];
  }
}

HB_DEVICE void detail_children(const Wave& wave, const BranchDetail& parent, int32_t feature) {
#pragma unroll 1
  for (int side = 0; side < 2; ++side) {
    wave.child_details[tree_index()][2 * thread_index() + side] = {
        child_limits(parent.limits, side, feature, parent.left, parent.total, own_tree(wave).rules,
                     own_problem(wave).constraints),
        side == 0 ? parent.left : parent.total - parent.left};
  }
}

struct Choice {
  int32_t expansions;
  int32_t seen_until;  // Branches from here on were not looked at, and must hold no slot.
};

// The first open branches are expanded, with two slots each. The next keep theirs while there are
// slots to spare, and the rest will have both children built from their rows.
HB_DEVICE Choice choose_branches(const Wave& wave, const Order& order, bool best_first) {
  const int32_t holders = wave.slots - wave.max_expansions;
  // The children of the last branch that the limit allows could never split.
  const int32_t end = min(order.size, order.limit - 1);
  int32_t open_branches = 0;
  int32_t first = order.settled;
  // A depth-wise order only grows at its end, so its holders are always at the front.
  for (; first < end && (best_first || open_branches < holders); first += block_threads()) {
    const int32_t position = first + thread_index();
    const bool open = position < end && order.branches[position].open_sides != 0;
    const Prefix opened = block_prefix(open ? 1 : 0, scratch().block);
    const int32_t rank = open_branches + static_cast<int32_t>(opened.before);
    open_branches += static_cast<int32_t>(opened.total);
    if (!open) continue;
    int32_t& slot = order.branches[position].slot;
    if (rank >= holders) slot = kNoSlot;
    if (slot != kNoSlot) scratch().held[slot] = 1;
    if (rank < wave.max_expansions) scratch().chosen[rank] = position;
  }
  __syncthreads();
  return {min(open_branches, wave.max_expansions), first};
}

HB_DEVICE void list_free_slots(int32_t slots, int32_t needed) {
  int32_t listed = 0;
  for (int32_t first = 0; listed < needed; first += block_threads()) {
    const int32_t slot = first + thread_index();
    const bool is_free = slot < slots && scratch().held[slot] == 0;
    const Prefix freed = block_prefix(is_free ? 1 : 0, scratch().block);
    if (is_free) scratch().free_slots[listed + freed.before] = slot;
    listed += static_cast<int32_t>(freed.total);
  }
  __syncthreads();
}

template <bool kDetailed>
HB_DEVICE BinTest test_of(const Wave& wave, const Branch& branch) {
  if (is_categorical<kDetailed>(wave, branch.feature)) return {kByCategory, 0};
  return make_bin_test(branch.bin, branch.missing_left != 0,
                       own_problem(wave).training.places[branch.feature].missing_code);
}

// Returns the number of chunks of rows to be placed.
template <bool kDetailed>
HB_DEVICE int32_t write_expansions(const Wave& wave, const Order& order, int32_t count) {
  const bool expands = thread_index() < count;
  const int32_t position = expands ? scratch().chosen[thread_index()] : 0;
  const Branch branch = expands ? order.branches[position] : Branch{};
  const bool subtracts = branch.slot != kNoSlot;
  const int32_t new_slots = !expands ? 0 : subtracts ? 1 : 2;
  const int32_t chunks = (branch.rows + wave.chunk_rows - 1) / wave.chunk_rows;
  const Prefix needs = block_prefix(join_words(new_slots, chunks), scratch().block);
  list_free_slots(wave.slots, static_cast<int32_t>(needs.total & 0xffffffff));
  if (expands) {
    const int32_t* own_slots = scratch().free_slots + (needs.before & 0xffffffff);
    Expansion expansion;
    expansion.placed = 0;
    expansion.branch = position;
    expansion.least_gain = branch.least_gain;
    expansion.child_depth = branch.depth + 1;
    expansion.first_row = branch.first_row;
    expansion.rows = branch.rows;
    expansion.first_chunk = static_cast<int32_t>(needs.before >> 32);
    expansion.feature = branch.feature;
    expansion.test = test_of<kDetailed>(wave, branch);
    expansion.new_slot = own_slots[0];
    expansion.other_slot = subtracts ? branch.slot : own_slots[1];
    expansion.subtracts = subtracts ? 1 : 0;
    expansion.open_sides = branch.open_sides;
    wave.expansions[tree_index()][thread_index()] = expansion;
    order.branches[position].open_sides = 0;
    if constexpr (kDetailed) detail_children(wave, order.details[position], branch.feature);
  }
  return static_cast<int32_t>(needs.total >> 32);
}

// Writes the nodes by birth, to the log and as forks. The leaves' sums come later.
template <bool kDetailed>
HB_DEVICE void finish_tree(const Wave& wave, int32_t job, const Order& order) {
  const int32_t nodes = 2 * order.size + 1;
  if (thread_index() == 0) {
    scratch().first_node = static_cast<int64_t>(
        atomicAdd(&wave.batch.control->logged_nodes, static_cast<unsigned long long>(nodes)));
    wave.batch.records[job].first_node = scratch().first_node;
    wave.batch.records[job].nodes = nodes;
  }
  __syncthreads();
  GrownNode* log = wave.batch.log + scratch().first_node;
  Fork* forks = wave.forks[tree_index()];
  // Word by word, so that the padding which is copied to the host has been written too.
  static_assert(sizeof(GrownNode) % sizeof(int64_t) == 0);
  const int64_t words = nodes * static_cast<int64_t>(sizeof(GrownNode) / sizeof(int64_t));
  for (int64_t i = thread_index(); i < words; i += block_threads()) {
    reinterpret_cast<int64_t*>(log)[i] = 0;
  }
  __syncthreads();
  for (int32_t node = thread_index(); node < nodes; node += block_threads()) {
    log[node].feature = -1;
    forks[node] = {-1, 0, {}};
  }
  __syncthreads();
  for (int32_t position = thread_index(); position < order.size; position += block_threads()) {
    const Branch branch = order.branches[position];
    GrownNode& node = log[branch.birth];
    node.feature = branch.feature;
    node.left = birth_of_child(position, 0);
    node.bin = branch.bin;
    node.missing_left = branch.missing_left != 0;
    node.gain = branch.gain;
    if (is_categorical<kDetailed>(wave, branch.feature)) {
      node.categorical = true;
      node.left_codes = order.details[position].left_codes;
      mark_children(log, node, own_problem(wave).constraints.features);
    }
    forks[branch.birth] = {branch.feature, birth_of_child(position, 0),
                           test_of<kDetailed>(wave, branch)};
  }
}

// Returns whether the tree needs another step.
template <bool kDetailed>
HB_DEVICE bool grow(const Wave& wave, bool looped) {
  Tree& tree = own_tree(wave);
  if (tree.expansions == 0) return false;
  // The answer crosses the bus, so it is asked early and used late, and a tree of a few steps asks
  // only at its root.
  const bool asks = thread_index() == 0 && (looped || tree.branches == 0);
  const int32_t stop_requested = asks ? *wave.batch.stop_requested : 0;
  const bool best_first = tree.plan.best_first;
  Order order{wave.branches[tree_index()], wave.branch_details[tree_index()], tree.branches,
              tree.settled, tree.plan.max_splits};
  for (int slot = thread_index(); slot < wave.slots; slot += block_threads()) {
    scratch().held[slot] = 0;
  }

  const int32_t candidate = best_candidate(wave, tree);
  Branch branch = accept_split<kDetailed>(wave, tree, candidate);
  const bool accepted = branch.gain > 0.0F;
  const int32_t position =
      best_first ? merge<kDetailed>(order, branch, accepted, scratch().block, scratch().order)
                 : append(order, accepted, scratch().block);
  if (position != kNoPosition) {
    order.branches[position] = branch;
    if constexpr (kDetailed) detail_branch(wave, candidate, order.details[position]);
  }
  if (__syncthreads_or(stop_requested) != 0) {
    if (thread_index() == 0) {
      atomicExch(&wave.batch.control->stopped, 1);
      tree.job = kNoJob;
      tree.expansions = 0;
    }
    return false;
  }

  const Choice choice = choose_branches(wave, order, best_first);
  if (position != kNoPosition && position >= choice.seen_until) {
    order.branches[position].slot = kNoSlot;
  }
  if (choice.expansions == 0) {
    __syncthreads();
    finish_tree<kDetailed>(wave, tree.job, order);
    if (thread_index() == 0) tree.expansions = 0;
    return false;
  }
  const int32_t chunks = write_expansions<kDetailed>(wave, order, choice.expansions);
  if (thread_index() == 0) {
    if constexpr (kDetailed) tree.first_label += 2 * tree.expansions;
    tree.expansions = choice.expansions;
    tree.chunks = chunks;
    tree.branches = order.size;
    tree.settled = scratch().chosen[0];
  }
  return true;
}

template <bool kDetailed>
constexpr int kMostThreads = 2 * (kDetailed ? kMaxDetailedExpansions : kMaxExpansions);

template <bool kDetailed>
__global__ void __launch_bounds__(kMostThreads<kDetailed>, 1) growth_kernel(Wave wave) {
  grow<kDetailed>(wave, false);
}

// The last tree to vote ends the loop, unless any has voted to go on.
template <bool kDetailed>
__global__ void __launch_bounds__(kMostThreads<kDetailed>, 1)
    looped_growth_kernel(Wave wave, cudaGraphConditionalHandle loop) {
  constexpr uint32_t kGoesOn = 1 << 16;
  const uint32_t vote = 1 + (grow<kDetailed>(wave, true) ? kGoesOn : 0);
  if (thread_index() != 0) return;
  uint32_t* step_votes = &wave.batch.control->step_votes;
  const uint32_t votes = atomicAdd(step_votes, vote) + vote;
  if (votes % kGoesOn != gridDim.y * gridDim.z) return;
  atomicExch(step_votes, 0U);
  cudaGraphSetConditional(loop, votes >= kGoesOn ? 1 : 0);
}

}  // namespace

void launch_growth(const Launcher& launcher, std::optional<cudaGraphConditionalHandle> loop) {
  const Wave& wave = launcher.wave;
  const auto threads = static_cast<int>(round_up(2 * wave.max_expansions, kWarpThreads));
  const Shape shape{1, wave.tree_count, threads, sizeof(GrowthScratch)};
  const bool detailed = launcher.extras().detailed;
  if (loop) {
    launch(launcher, shape, detailed ? looped_growth_kernel<true> : looped_growth_kernel<false>,
           *loop);
  } else {
    launch(launcher, shape, detailed ? growth_kernel<true> : growth_kernel<false>);
  }
}

}  // namespace hornbeam::cuda
