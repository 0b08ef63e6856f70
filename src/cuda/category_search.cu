// Searches the categorical features of each open child, with a warp for each. It follows the split
// search, which completes the histograms and leaves a candidate for each group to improve on.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/sort.cuh"
#include "cuda/warp_search.cuh"
#include "cuda/wave.cuh"
#include "math/categories.h"
#include "math/category_lists.h"

namespace hornbeam::cuda {
namespace {

constexpr int kWarps = kSplitThreads / kWarpThreads;

struct alignas(8) Category {
  float key;
  int32_t code;
};

struct CategoryScratch {
  Category orders[kWarps][SmallSet::kCapacity];
  Split splits[kGroupFeatures];
  SmallSet left_codes[kGroupFeatures];
};

// One feature of one child's histogram.
struct CategoryCells {
  const WideCell* slot;
  int64_t first_cell;
  int32_t codes;
  bool wide;

  HB_DEVICE Sums operator[](int32_t code) const {
    const int64_t cell = first_cell + code * kGroupFeatures;
    if (wide) return {slot[cell].gradient, slot[cell].hessian};
    return unpack_narrow(reinterpret_cast<const NarrowCell*>(slot)[cell]);
  }
};

// Returns how many codes are wanted(code, sums).
template <class Wanted, class Key>
HB_DEVICE int32_t sort_categories(const CategoryCells& cells, Wanted wanted, Key key,
                                  Category* order) {
  int32_t present = 0;
  for (int32_t first = 0; first < cells.codes; first += kWarpThreads) {
    const int32_t code = first + lane_index();
    const Sums own = code < cells.codes ? cells[code] : Sums{};
    const bool is_wanted = wanted(code, own);
    const unsigned lanes = __ballot_sync(kWholeWarp, is_wanted);
    if (is_wanted) order[present + __popc(lanes & lower_lanes())] = {key(own), code};
    present += __popc(lanes);
  }
  sort_together<WarpTeam>(order, present, [](const Category& a, const Category& b) {
    return a.key != b.key ? a.key < b.key : a.code < b.code;
  });
  return present;
}

// Every lane gets the result.
HB_DEVICE Split scan_categories(const CategoryCells& cells, const Category* order, int32_t present,
                                int32_t feature, const NodeTerms& node, const SplitRules& rules) {
  Split best;
  Sums earlier;
  for (int32_t first = 0; first < present; first += kWarpThreads) {
    const int32_t bin = first + lane_index();
    const Sums own = bin < present ? cells[order[bin].code] : Sums{};
    const Sums left = earlier + Sums{warp_sum_through(own.gradient), warp_sum_through(own.hessian)};
    const Split split{
        score_of(left, node, 0, rules), feature, bin, false, false, ScanOrder::kRising, left};
    if (bin < present && is_better(split, best)) best = split;
    earlier = sums_of_lane(left, kWarpThreads - 1);
  }
  const int lane = best_lane(best, ScanOrder::kRising);
  return {__shfl_sync(kWholeWarp, best.score, lane),
          __shfl_sync(kWholeWarp, best.feature, lane),
          __shfl_sync(kWholeWarp, best.bin, lane),
          false,
          false,
          ScanOrder::kRising,
          sums_of_lane(best.left, lane)};
}

HB_DEVICE void collect_left_codes(const Category* order, int32_t present, const Split& split,
                                  const Sums& total, SmallSet& codes) {
  const bool absent_left = absent_codes_go_left(split.left, total);
  if (lane_index() < SmallSet::kWords) codes.words[lane_index()] = absent_left ? ~0U : 0U;
  __syncwarp();
  for (int32_t bin = lane_index(); bin < present; bin += kWarpThreads) {
    const int32_t code = order[bin].code;
    if ((bin <= split.bin) != absent_left) atomicXor(&codes.words[code / 32], 1U << code % 32);
  }
  __syncwarp();
}

HB_DEVICE Split search_feature(const CategoryCells& cells, int32_t feature, const NodeTerms& node,
                               const SplitRules& rules, SmallSet& left_codes) {
  Category* order = shared_memory<CategoryScratch>()->orders[warp_index()];
  const Derivatives<float> sizes = in_narrow_quanta(node.total, rules);
  const int32_t present = sort_categories(
      cells, [](int32_t /*code*/, const Sums& own) { return own.hessian != 0; },
      [&](const Sums& own) { return category_key(in_narrow_quanta(own, rules), sizes, rules); },
      order);
  if (present < 2) return {};
  Split best = scan_categories(cells, order, present, feature, node, rules);
  collect_left_codes(order, present, best, node.total, left_codes);
  if (best.feature >= 0) best.score = category_score(best.score, present, sizes, rules);
  return best;
}

// The warp sorts, and its first lane alone tries the few lists and has the result.
HB_DEVICE Split list_feature(const CategoryCells& cells, int32_t missing_code,
                             const CategoryLister& lister, SmallSet& left_codes) {
  Category* order = shared_memory<CategoryScratch>()->orders[warp_index()];
  const int32_t count = sort_categories(
      cells, [&](int32_t code, const Sums& own) { return lister.is_listable(code, own); },
      [&](const Sums& own) { return lister.listing_key(own); }, order);
  __syncwarp();
  Listing found;
  if (lane_index() == 0) {
    found = lister.best([&](int32_t place) { return cells[order[place].code]; }, count,
                        missing_code < cells.codes ? cells[missing_code] : Sums{});
    lister.collect_left_codes(
        found, [&](int32_t place) { return order[place].code; }, left_codes);
  }
  __syncwarp();
  return found.split;
}

template <bool kLists>
HB_DEVICE void search_group(const Wave& wave, int32_t child, const Child& own,
                            const FeatureGroup& group, int32_t place) {
  CategoryScratch& scratch = *shared_memory<CategoryScratch>();
  const SplitRules& rules = own_tree(wave).rules;
  Candidate& candidate = wave.candidates[tree_index()][place];
  const NodeTerms node =
      node_terms(candidate.total, wave.child_details[tree_index()][child].limits.steps, rules);
  for (int column = warp_index(); column < kGroupFeatures; column += kWarps) {
    const int32_t feature = group.features[column];
    Split best;
    if ((group.categorical >> column & 1) != 0 &&
        may_use(wave, child, own_problem(wave).constraints.features[feature])) {
      const CategoryCells cells{slot_cells<WideCell>(wave, own.slot),
                                group.first_line * kGroupFeatures + column,
                                min(group.value_bins[column] + 1, group.codes), rules.wide};
      if constexpr (kLists) {
        const int32_t value_bins = group.value_bins[column];
        const CategoryLister lister(feature, own_problem(wave).constraints.features[feature],
                                    value_bins, node, own.rows, rules);
        best = list_feature(cells, value_bins, lister, scratch.left_codes[column]);
        note_score(wave, child, best.feature, best.score, node.total);
      } else {
        best = search_feature(cells, feature, node, rules, scratch.left_codes[column]);
      }
    }
    if (lane_index() == 0) scratch.splits[column] = best;
  }
  __syncthreads();
  if (thread_index() == 0) {
    for (int column = 0; column < kGroupFeatures; ++column) {
      if (!is_better(scratch.splits[column], candidate.split)) continue;
      candidate.split = scratch.splits[column];
      wave.candidate_codes[tree_index()][place] = scratch.left_codes[column];
    }
  }
  __syncthreads();
}

// Each instance serves only the trees whose SetSearch it has.
template <bool kLists>
__global__ void __launch_bounds__(kSplitThreads, kSplitBlocksPerMultiprocessor - (kLists ? 1 : 0))
    category_search_kernel(Wave wave) {
  const Tree& tree = own_tree(wave);
  if (tree.expansions == 0 || kLists == (tree.rules.lists.search == SetSearch::kBestCut)) return;
  const int32_t groups = tree.plan.groups;
  for (int32_t item = block_index(); item < 2 * tree.expansions * groups; item += grid_blocks()) {
    const int32_t index = item / groups;
    const Child child = child_of(wave.expansions[tree_index()][index / 2], index % 2);
    const FeatureGroup& group = wave.batch.groups[tree.plan.first_group + item % groups];
    if (!child.open || group.categorical == 0) continue;
    search_group<kLists>(wave, index, child, group, index * tree.plan.candidates + item % groups);
  }
}

}  // namespace

void launch_category_search(const Launcher& launcher) {
  const Capacity& capacity = launcher.capacity;
  const Shape shape{capacity.children() * launcher.sizes().groups, capacity.trees, kSplitThreads,
                    sizeof(CategoryScratch)};
  if (launcher.extras().cuts_sets) launch(launcher, shape, category_search_kernel<false>);
  if (launcher.extras().lists_sets) launch(launcher, shape, category_search_kernel<true>);
}

}  // namespace hornbeam::cuda
