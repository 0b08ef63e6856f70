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
#include "math/row_estimate.h"

namespace hornbeam::cuda {
namespace {

constexpr int kWarps = kSparseThreads / kWarpThreads;
constexpr uint32_t kNoLabel = UINT32_MAX;

// A member of a cluster needs the sums even if it has no sparse features, and so no labels.
__global__ void __launch_bounds__(kRowThreads) label_roots_kernel(Wave wave) {
  const Tree& tree = own_tree(wave);
  if (tree.job == kNoJob) return;
  const GradientPair* derivatives = derivatives_of(wave, tree.plan);
  const int32_t rows = tree.plan.rows;
  uint32_t* labels = wave.labels[tree_index()];
  Sums sums;
  for (int32_t row = grid_thread_index(); row < rows; row += grid_threads()) {
    const Derivatives<float> pair = read_derivatives(derivatives, row);
    if (labels != nullptr) labels[row] = pair.hessian > 0.0F ? 0 : kNoLabel;
    sums = sums + quanta_of(pair, tree);
  }
  Sums& total = wave.child_details[tree_index()][0].total;
  block_add(&total.gradient, sums.gradient, *shared_memory<BlockScratch>());
  block_add(&total.hessian, sums.hessian, *shared_memory<BlockScratch>());
}

// Estimated rows. A code's are added once the next code has begun.
struct RowTally {
  int64_t closed_hessian;  // The run's, before its last code.
  int32_t closed_rows;
  int32_t value_rows;  // Of all the value bins.
};

// What a warp has seen of one feature, for each child that it serves.
template <int kChildren, bool kEstimates>
struct Tallies {
  Sums missing[kChildren];
  Sums run[kChildren];
  RowTally rows[kEstimates ? kChildren : 1];  // NOLINT(bugprone-branch-clone)
  int32_t last_code[kChildren];
};

// Value bins that one side of a candidate has.
struct Side {
  Sums sums;
  int32_t rows;  // Zero unless they are estimated.
};

// Candidates that part a child alike, because the bins after the first are empty.
struct Bins {
  int32_t low;
  int32_t high;
};

HB_DEVICE int lane_before(unsigned lanes) {
  return kWarpThreads - 1 - __clz(static_cast<int>(lanes & lower_lanes()));
}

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
template <int kChildren, bool kEstimates, class Report>
struct Scan {
  const Wave& wave;
  SparseFeature feature;
  int32_t first_child;
  int32_t children;
  Tallies<kChildren, kEstimates>& tallies;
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

  HB_DEVICE RowEstimate estimate(int32_t child) const {
    const int32_t index = first_child + child;
    const int32_t rows = child_of(wave.expansions[tree_index()][index / 2], index % 2).rows;
    return {rows, detail(child).total, own_tree(wave).rules};
  }

  // The whole warp calls it. A lane that `begins` a code gets the rows of the codes before it.
  HB_DEVICE int32_t close_codes(bool begins, unsigned peers, int32_t child, int64_t hessian) const {
    const unsigned beginners = __ballot_sync(kWholeWarp, begins) & peers;
    const int link = begins ? lane_before(beginners) : -1;
    const int64_t linked = __shfl_sync(kWholeWarp, hessian, max(link, 0));
    int32_t own = 0;
    if (begins) {
      const RowTally& tally = tallies.rows[child];
      own = link >= 0 ? estimate(child).of(hessian - linked)
                      : estimate(child).of(hessian - tally.closed_hessian) + tally.closed_rows;
    }
    const auto rows = static_cast<int32_t>(sum_through_chain({0, own}, link).hessian);
    __syncwarp();
    if (begins && beginners >> lane_index() == 1) {
      tallies.rows[child].closed_hessian = hessian;
      tallies.rows[child].closed_rows = rows;
    }
    __syncwarp();
    return rows;
  }

  // Adds entries to their children's `sums`. For the first of each code in each child, it calls
  // visit(child, code, the child's code before, the child's Side before).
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
      const int link = lane_before(peers);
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
      const bool begins = served && code != code_before;
      Side before{through - own, 0};
      if constexpr (kEstimates)
        before.rows = close_codes(begins, peers, child, before.sums.hessian);
      if (begins) visit(child, code, code_before, before);
    }
  }

  HB_DEVICE void add_up(int64_t first, int32_t count, Sums* sums) const {
    walk(first, count, sums, [](int32_t, int32_t, int32_t, const Side&) {});
  }

  // `values` are the value bins up to `bins`.
  HB_DEVICE void consider(int32_t child, Bins bins, const Side& values) const {
    const Sums total = detail(child).total;
    const Sums missing = tallies.missing[child];
    if (values.sums.hessian == total.hessian || values.sums.hessian + missing.hessian == 0) return;
    const FeatureRule rule = own_problem(wave).constraints.features[feature.feature];
    if (!may_use(wave, first_child + child, rule)) return;
    const SplitRules& rules = own_tree(wave).rules;
    const NodeTerms node = node_terms(total, detail(child).limits.steps, rules);
    const bool saw_missing = missing.hessian != 0;
#pragma unroll 1
    for (int pass = 0; pass < 2; ++pass) {
      const bool missing_left = pass != 0;
      if (!takes_pass(missing_left, saw_missing, rule.missing_as, rules)) continue;
      if (kEstimates && rules.estimates_rows &&
          !estimate(child).allows_pass(missing_left, values.rows, tallies.rows[child].value_rows)) {
        continue;
      }
      const Sums left = missing_left ? values.sums + missing : values.sums;
      const float score = score_of(left, node, rule.direction, rules);
      const int32_t bin = missing_left && rules.order != ScanOrder::kRising ? bins.high : bins.low;
      if (score > kNoScore) {
        report(child,
               Split{score, feature.feature, bin, missing_left, saw_missing, rules.order, left});
      }
    }
  }

  // `higher` are the value bins above `bin`. The lowest of them is `next`, or there are none.
  HB_DEVICE void consider_rest(int32_t child, int32_t bin, int32_t next, const Side& higher) const {
    const Side values{detail(child).total - tallies.missing[child] - higher.sums,
                      kEstimates ? tallies.rows[child].value_rows - higher.rows : 0};
    consider(child, {bin, (next == 0 ? feature.value_bins : next) - 1}, values);
  }

  HB_DEVICE void start_run(int32_t child) const {
    tallies.run[child] = {};
    tallies.last_code[child] = 0;
    if constexpr (kEstimates) {
      tallies.rows[child].closed_hessian = 0;
      tallies.rows[child].closed_rows = 0;
    }
  }

  HB_DEVICE Side whole_run(int32_t child) const {
    Side side{tallies.run[child], 0};
    if constexpr (kEstimates) {
      const RowTally& tally = tallies.rows[child];
      side.rows = tally.closed_rows + estimate(child).of(side.sums.hessian - tally.closed_hessian);
    }
    return side;
  }

  // Each pass needs the rows of bins that its walk has yet to reach. The zero bin has the rest of
  // the hessian, so both runs are added to one sum.
  HB_DEVICE void estimate_value_rows() const {
    add_up(feature.first + feature.missing, feature.above + feature.below, tallies.run);
    for_each_child([&](int32_t child) {
      const Side stored = whole_run(child);
      const Sums zeros = detail(child).total - tallies.missing[child] - stored.sums;
      tallies.rows[child].value_rows = stored.rows + estimate(child).of(zeros.hessian);
      start_run(child);
    });
  }

  HB_DEVICE void run() const {
    const int64_t first_above = feature.first + feature.missing;
    const int64_t first_below = first_above + feature.above;
    const bool lists_all_values = feature.zero_code == feature.value_bins;
    for_each_child([&](int32_t child) {
      tallies.missing[child] = {};
      start_run(child);
    });
    add_up(feature.first, lists_all_values ? feature.below : feature.missing, tallies.missing);
    for_each_child([&](int32_t child) {
      if (lists_all_values) tallies.missing[child] = detail(child).total - tallies.missing[child];
      start_run(child);
    });
    if constexpr (kEstimates) estimate_value_rows();
    walk(first_above, feature.above, tallies.run,
         [&](int32_t child, int32_t code, int32_t code_before, const Side& before) {
           consider_rest(child, code, code_before, before);
         });
    for_each_child([&](int32_t child) {
      if (!lists_all_values) {
        consider_rest(child, feature.zero_code, tallies.last_code[child], whole_run(child));
      }
      start_run(child);
    });
    if (feature.zero_code == 0) return;
    // Bin zero is a candidate even if it is empty: it parts missing values from all others.
    walk(first_below, feature.below, tallies.run,
         [&](int32_t child, int32_t code, int32_t code_before, const Side& before) {
           consider(child, {code_before, code - 1}, before);
         });
    for_each_child([&](int32_t child) {
      consider(child, {tallies.last_code[child], feature.zero_code - 1}, whole_run(child));
    });
  }
};

template <int kChildren, bool kEstimates, class Report>
HB_DEVICE void scan_feature(const Wave& wave, int32_t index, int32_t first_child, int32_t children,
                            Tallies<kChildren, kEstimates>& tallies, Report report) {
  const SparseFeature feature = own_problem(wave).sparse.features[index];
  Scan<kChildren, kEstimates, Report>{wave, feature, first_child, children, tallies, report}.run();
}

template <bool kEstimates>
struct SparseScratch {
  Tallies<kMaxSparseChildren, kEstimates> tallies[kWarps];
  uint32_t top_scores[kMaxSparseChildren];  // Spare most candidates the global atomic.
};

template <bool kEstimates>
__global__ void __launch_bounds__(kSparseThreads,
                                  kSparseBlocksPerMultiprocessor - (kEstimates ? 2 : 0))
    sparse_search_kernel(Wave wave, int32_t children_at_once) {
  enter_phase(wave, Phase::kSplits);
  const Tree& tree = own_tree(wave);
  const SparseFeatures& sparse = own_problem(wave).sparse;
  auto& scratch = *shared_memory<SparseScratch<kEstimates>>();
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
        note_score(wave, first + child, split.feature, split.score,
                   wave.child_details[tree_index()][first + child].total);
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
template <bool kEstimates>
__global__ void __launch_bounds__(kWarpThreads, 1) sparse_split_kernel(Wave wave) {
  const Tree& tree = own_tree(wave);
  for (int32_t child = block_index(); child < 2 * tree.expansions; child += grid_blocks()) {
    if (!child_of(wave.expansions[tree_index()][child / 2], child % 2).open) continue;
    const ChildDetail& detail = wave.child_details[tree_index()][child];
    Split best;
    if (detail.best_sparse != 0) {
      scan_feature(wave, ~static_cast<int32_t>(detail.best_sparse), child, 1,
                   *shared_memory<Tallies<1, kEstimates>>(),
                   [&](int32_t /*child*/, const Split& split) {
                     if (is_better(split, best)) best = split;
                   });
    }
    if (best_lane(best, tree.rules.order) != lane_index()) continue;
    wave.candidates[tree_index()][child * tree.plan.candidates + tree.plan.groups] = {best,
                                                                                      detail.total};
  }
}

template <bool kEstimates>
void launch_both(const Launcher& launcher) {
  const Capacity& capacity = launcher.capacity;
  const Shape search{divide_up(launcher.sizes().sparse_features, kWarps), capacity.trees,
                     kSparseThreads, sizeof(SparseScratch<kEstimates>)};
  launch(launcher, search, sparse_search_kernel<kEstimates>, launcher.tuning.sparse_children);
  const Shape split{capacity.children(), capacity.trees, kWarpThreads,
                    sizeof(Tallies<1, kEstimates>)};
  launch(launcher, split, sparse_split_kernel<kEstimates>);
}

}  // namespace

void launch_label_roots(const Launcher& launcher) {
  launch(launcher, over_rows(launcher, 1, sizeof(BlockScratch)), label_roots_kernel);
}

void launch_sparse_search(const Launcher& launcher) {
  (launcher.extras().estimates_rows ? launch_both<true> : launch_both<false>)(launcher);
}

}  // namespace hornbeam::cuda
