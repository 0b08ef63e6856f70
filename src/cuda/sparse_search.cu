// Searches sparse features straight from their entries, with no histograms.
//
// A warp takes a feature, and its lanes take 32 entries at a time. A row's label says which child
// it is in, and lanes of the same child add up their running sums together, so one pass serves many
// children. It only finds each child's best feature, by an atomic maximum. A second kernel scans
// that feature again for the split itself.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/phase_clock.cuh"
#include "cuda/warp_search.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

constexpr int kWarps = kSparseThreads / kWarpThreads;
constexpr uint32_t kNoLabel = UINT32_MAX;

HB_DEVICE Sums quanta_of(Derivatives<float> row, const Tree& tree) {
  if (tree.rules.wide) {
    const Derivatives<int64_t> wide = to_wide(row, tree.scale, tree.rules.count_bits);
    return {wide.gradient, wide.hessian};
  }
  const Derivatives<int32_t> narrow = to_narrow(row, tree.scale);
  return {narrow.gradient, narrow.hessian};
}

__global__ void __launch_bounds__(kRowThreads) label_roots_kernel(Wave wave) {
  const Tree& tree = own_tree(wave);
  if (tree.job == kNoJob) return;
  const GradientPair* derivatives = derivatives_of(wave, tree.plan);
  const int32_t rows = tree.plan.rows;
  Sums sums;
  for (int32_t row = grid_thread_index(); row < rows; row += grid_threads()) {
    const Derivatives<float> pair = read_derivatives(derivatives, row);
    wave.labels[tree_index()][row] = pair.hessian > 0.0F ? 0 : kNoLabel;
    sums = sums + quanta_of(pair, tree);
  }
  Sums& total = wave.child_details[tree_index()][0].total;
  block_add(&total.gradient, sums.gradient, *shared_memory<BlockScratch>());
  block_add(&total.hessian, sums.hessian, *shared_memory<BlockScratch>());
}

// What a warp has seen of one feature, for each child that it serves.
template <int kChildren>
struct Tallies {
  Sums missing[kChildren];
  Sums run[kChildren];
  int32_t last_code[kChildren];
};

// The sum over this lane and the chain of lower ones that starts at `link`.
HB_DEVICE Sums sum_through_chain(Sums sums, int link) {
  while (__any_sync(kWholeWarp, link >= 0) != 0) {
    const int lane = link >= 0 ? link : lane_index();
    const Sums lower = sums_of_lane(sums, lane);
    if (link >= 0) sums = sums + lower;
    link = __shfl_sync(kWholeWarp, link, lane);
  }
  return sums;
}

// Calls report(child, split) with the candidates of one feature that can differ from one another.
// Children count from the first that is served.
template <int kChildren, class Report>
struct Scan {
  const Wave& wave;
  SparseFeature feature;
  int32_t first_child;
  int32_t children;
  Tallies<kChildren>& tallies;
  Report report;

  HB_DEVICE const ChildDetail& detail(int32_t child) const {
    return wave.child_details[tree_index()][first_child + child];
  }

  template <class Visit>
  HB_DEVICE void for_each_child(Visit visit) const {
    __syncwarp();
    for (int32_t child = lane_index(); child < children; child += kWarpThreads) visit(child);
    __syncwarp();
  }

  // Adds entries to their children's `sums`. For the first of each code in each child, it calls
  // visit(child, code, the child's code before, the child's sums before).
  template <class Visit>
  HB_DEVICE void walk(int64_t first, int32_t count, Sums* sums, Visit visit) const {
    const Tree& tree = own_tree(wave);
    const SparseFeatures& sparse = own_problem(wave).sparse;
    for (int32_t done = 0; done < count; done += kWarpThreads) {
      const int64_t entry = first + min(done + lane_index(), count - 1);
      const auto row = static_cast<int32_t>(sparse.rows[entry]);
      const uint32_t child = wave.labels[tree_index()][row] - tree.first_label - first_child;
      const bool served = done + lane_index() < count && child < static_cast<uint32_t>(children);
      if (__any_sync(kWholeWarp, served) == 0) continue;
      const int32_t code = sparse.codes[entry];
      const Sums own = quanta_of(read_derivatives(derivatives_of(wave, tree.plan), row), tree);
      const unsigned peers = __match_any_sync(kWholeWarp, served ? child : kNoLabel - lane_index());
      const int link = kWarpThreads - 1 - __clz(static_cast<int>(peers & lower_lanes()));
      int32_t code_before = __shfl_sync(kWholeWarp, code, max(link, 0));
      Sums through = sum_through_chain(own, link);
      if (served) through = through + sums[child];
      if (served && link < 0) code_before = tallies.last_code[child];
      __syncwarp();
      if (served && peers >> lane_index() == 1) {
        sums[child] = through;
        tallies.last_code[child] = code;
      }
      __syncwarp();
      if (served && code != code_before) visit(child, code, code_before, through - own);
    }
  }

  // `values` are the sums of the value bins up to `bin`.
  HB_DEVICE void consider(int32_t child, int32_t bin, const Sums& values) const {
    const Sums total = detail(child).total;
    const Sums missing = tallies.missing[child];
    if (values.hessian == total.hessian || values.hessian + missing.hessian == 0) return;
    const FeatureRule rule = own_problem(wave).constraints.features[feature.feature];
    if (!may_use(wave, first_child + child, rule)) return;
    const SplitRules& rules = own_tree(wave).rules;
    const NodeTerms node = node_terms(total, detail(child).limits.steps, rules);
    const bool saw_missing = missing.hessian != 0;
#pragma unroll 1
    for (int missing_left = 0; missing_left <= (saw_missing ? 1 : 0); ++missing_left) {
      const Sums left = missing_left != 0 ? values + missing : values;
      const float score = score_of(left, node, rule.direction, rules);
      if (score > kNoScore) {
        report(child, Split{score, feature.feature, bin, missing_left != 0, saw_missing, left});
      }
    }
  }

  // `higher` are the sums of the value bins above `bin`.
  HB_DEVICE void consider_rest(int32_t child, int32_t bin, const Sums& higher) const {
    consider(child, bin, detail(child).total - tallies.missing[child] - higher);
  }

  HB_DEVICE void start_run(int32_t child) const {
    tallies.run[child] = {};
    tallies.last_code[child] = 0;
  }

  HB_DEVICE void run() const {
    const int64_t first_above = feature.first + feature.missing;
    const int64_t first_below = first_above + feature.above;
    const bool lists_all_values = feature.zero_code == feature.value_bins;
    for_each_child([&](int32_t child) {
      tallies.missing[child] = {};
      start_run(child);
    });
    walk(feature.first, lists_all_values ? feature.below : feature.missing, tallies.missing,
         [](int32_t, int32_t, int32_t, const Sums&) {});
    walk(first_above, feature.above, tallies.run,
         [&](int32_t child, int32_t code, int32_t /*code_before*/, const Sums& before) {
           consider_rest(child, code, before);
         });
    for_each_child([&](int32_t child) {
      if (lists_all_values) {
        tallies.missing[child] = detail(child).total - tallies.missing[child];
      } else {
        consider_rest(child, feature.zero_code, tallies.run[child]);
      }
      start_run(child);
    });
    if (feature.zero_code == 0) return;
    // Bin zero is a candidate even if it is empty: it parts missing values from all others.
    walk(first_below, feature.below, tallies.run,
         [&](int32_t child, int32_t /*code*/, int32_t code_before, const Sums& before) {
           consider(child, code_before, before);
         });
    for_each_child(
        [&](int32_t child) { consider(child, tallies.last_code[child], tallies.run[child]); });
  }
};

template <int kChildren, class Report>
HB_DEVICE void scan_feature(const Wave& wave, int32_t index, int32_t first_child, int32_t children,
                            Tallies<kChildren>& tallies, Report report) {
  const SparseFeature feature = own_problem(wave).sparse.features[index];
  Scan<kChildren, Report>{wave, feature, first_child, children, tallies, report}.run();
}

struct SparseScratch {
  Tallies<kMaxSparseChildren> tallies[kWarps];
  uint32_t top_scores[kMaxSparseChildren];  // Spare most candidates the global atomic.
};

__global__ void __launch_bounds__(kSparseThreads, kSparseBlocksPerMultiprocessor)
    sparse_search_kernel(Wave wave, int32_t children_at_once) {
  enter_phase(wave, Phase::kSplits);
  const Tree& tree = own_tree(wave);
  const SparseFeatures& sparse = own_problem(wave).sparse;
  SparseScratch& scratch = *shared_memory<SparseScratch>();
  const Lottery in_tree = tree.plan.columns.of_tree();
  for (int32_t first = 0; first < 2 * tree.expansions; first += children_at_once) {
    const int32_t children = min(children_at_once, 2 * tree.expansions - first);
    for (int i = thread_index(); i < children; i += kSparseThreads) scratch.top_scores[i] = 0;
    __syncthreads();
    for (int32_t index = grid_thread_index() / kWarpThreads; index < sparse.count;
         index += grid_threads() / kWarpThreads) {
      const FeatureRule& rule =
          own_problem(wave).constraints.features[sparse.features[index].feature];
      if (in_tree.draw(rule.position) >= in_tree.kept) continue;
      // Scores are positive, so these words order as is_better does between features.
      const auto report = [&](int32_t child, const Split& split) {
        const uint32_t score = __float_as_uint(split.score);
        if (atomicMax(&scratch.top_scores[child], score) > score) return;
        atomicMax(&wave.child_details[tree_index()][first + child].best_sparse,
                  static_cast<unsigned long long>(join_words(~index, score)));
      };
      scan_feature(wave, index, first, children, scratch.tallies[warp_index()], report);
    }
    __syncthreads();
  }
}

// A block is one warp.
__global__ void __launch_bounds__(kWarpThreads, 1) sparse_split_kernel(Wave wave) {
  const Tree& tree = own_tree(wave);
  for (int32_t child = block_index(); child < 2 * tree.expansions; child += grid_blocks()) {
    if (!child_of(wave.expansions[tree_index()][child / 2], child % 2).open) continue;
    const ChildDetail& detail = wave.child_details[tree_index()][child];
    Split best;
    if (detail.best_sparse != 0) {
      scan_feature(wave, ~static_cast<int32_t>(detail.best_sparse), child, 1,
                   *shared_memory<Tallies<1>>(), [&](int32_t /*child*/, const Split& split) {
                     if (is_better(split, best)) best = split;
                   });
    }
    if (best_lane(best) != lane_index()) continue;
    wave.candidates[tree_index()][child * tree.plan.candidates + tree.plan.groups] = {best,
                                                                                      detail.total};
  }
}

}  // namespace

void launch_label_roots(const Launcher& launcher) {
  launch(launcher, over_rows(launcher, 1, sizeof(BlockScratch)), label_roots_kernel);
}

void launch_sparse_search(const Launcher& launcher) {
  const Capacity& capacity = launcher.capacity;
  const Shape search{divide_up(launcher.sizes().sparse_features, kWarps), capacity.trees,
                     kSparseThreads, sizeof(SparseScratch)};
  launch(launcher, search, sparse_search_kernel, launcher.tuning.sparse_children);
  const Shape split{capacity.children(), capacity.trees, kWarpThreads, sizeof(Tallies<1>)};
  launch(launcher, split, sparse_split_kernel);
}

}  // namespace hornbeam::cuda
