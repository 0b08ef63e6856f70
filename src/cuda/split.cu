// Finds each open child's best split within each group of features, and on the way subtracts the
// larger child's histogram from its parent's.
//
// A thread scans one segment of one feature's bins, and a half warp reads a line of cells at once.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/phase_clock.cuh"
#include "cuda/wave.cuh"
#include "math/row_estimate.h"

namespace hornbeam::cuda {
namespace {

constexpr int kSegments = kSplitThreads / kGroupFeatures;

// What an instance of the kernel can do. Each can do all that those before it can.
enum class Passes { kRising, kInAnyOrder, kEstimating };

// Lane is int32_t for narrow cells and int64_t for wide ones.
template <class Lane>
struct alignas(2 * sizeof(Lane)) Pair {
  Lane gradient;
  Lane hessian;

  HB_DEVICE Pair operator+(const Pair& other) const {
    return {gradient + other.gradient, hessian + other.hessian};
  }
  HB_DEVICE Sums sums() const { return {gradient, hessian}; }
};

HB_DEVICE Pair<int32_t> unpack(NarrowCell cell) {
  const Sums sums = unpack_narrow(cell);
  return {static_cast<int32_t>(sums.gradient), static_cast<int32_t>(sums.hessian)};
}

HB_DEVICE Pair<int64_t> unpack(WideCell cell) { return {cell.gradient, cell.hessian}; }

HB_DEVICE WideCell operator-(WideCell a, WideCell b) {
  return {a.gradient - b.gradient, a.hessian - b.hessian};
}

template <class Lane>
struct SearchScratch {
  Split tied[kSplitThreads];
  Pair<Lane> segments[kSegments][kGroupFeatures];
  Pair<Lane> missing[kGroupFeatures];
  int32_t segment_rows[kSegments][kGroupFeatures];
  uint32_t top_score;
  int32_t ties;
};

template <class Lane>
struct Segment {
  int32_t feature;
  int32_t first_bin;
  int32_t end_bin;
  Pair<Lane> before;  // The bins of lower segments.
  Pair<Lane> missing;
  Pair<Lane> total;
};

// A thread's cells of one feature, from `first` to before `end`, which it sums and then scans. This
// kind reads them twice. `sibling` is null unless it is to be subtracted.
template <class Lane, class Cell>
struct CellsInMemory {
  HB_DEVICE Pair<Lane> sum(Cell* __restrict__ cells, const Cell* __restrict__ sibling,
                           int32_t first, int32_t end) {
    Pair<Lane> sum{};
    if (sibling != nullptr) {
#pragma unroll 4
      for (int32_t code = first; code < end; ++code) {
        const Cell cell = cells[code * kGroupFeatures] - sibling[code * kGroupFeatures];
        cells[code * kGroupFeatures] = cell;
        sum = sum + unpack(cell);
      }
    } else {
#pragma unroll 4
      for (int32_t code = first; code < end; ++code)
        sum = sum + unpack(cells[code * kGroupFeatures]);
    }
    return sum;
  }

  template <class Visit>
  HB_DEVICE void scan(const Cell* cells, int32_t first, int32_t end, Visit visit) {
#pragma unroll 2
    for (int32_t bin = first; bin < end; ++bin) visit(bin, unpack(cells[bin * kGroupFeatures]));
  }
};

// This kind reads them once, with all the loads in flight together.
struct CellsInRegisters {
  static constexpr int kCells = 16;
  static constexpr int kAtOnce = 4;

  HB_DEVICE Pair<int32_t> sum(NarrowCell* __restrict__ cells,
                              const NarrowCell* __restrict__ sibling, int32_t first, int32_t end) {
    const int32_t count = end - first;
    cells += first * kGroupFeatures;
#pragma unroll
    for (int i = 0; i < kCells; ++i) held[i] = i < count ? cells[i * kGroupFeatures] : 0;
    if (sibling != nullptr) {
      sibling += first * kGroupFeatures;
#pragma unroll
      for (int i = 0; i < kCells; ++i) held[i] -= i < count ? sibling[i * kGroupFeatures] : 0;
#pragma unroll
      for (int i = 0; i < kCells; ++i) {
        if (i < count) cells[i * kGroupFeatures] = held[i];
      }
    }
    Pair<int32_t> sum{};
#pragma unroll
    for (const NarrowCell cell : held) sum = sum + unpack(cell);
    return sum;
  }

  // Registers cannot be indexed, and a full unrolling would be long, so the cells move down.
  template <class Visit>
  HB_DEVICE void scan(const NarrowCell* /*cells*/, int32_t first, int32_t end, Visit visit) {
#pragma unroll 1
    for (int32_t bin = first; bin < end; bin += kAtOnce) {
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        if (bin + i < end) visit(bin + i, unpack(held[i]));
      }
#pragma unroll
      for (int i = 0; i < kCells - kAtOnce; ++i) held[i] = held[i + kAtOnce];
    }
  }

  NarrowCell held[kCells];
};

// `cells` and `sibling` are this thread's column.
template <class Lane, class Cell, class OwnCells>
HB_DEVICE Segment<Lane> sum_segments(const FeatureGroup& group, Cell* cells, const Cell* sibling,
                                     OwnCells& own_cells) {
  auto& scratch = *shared_memory<SearchScratch<Lane>>();
  const int column = thread_index() % kGroupFeatures;
  const int own = thread_index() / kGroupFeatures;
  const int32_t length = (group.codes + kSegments - 1) / kSegments;
  const int32_t first = own * length;
  const int32_t end = min(first + length, group.codes);
  const int32_t missing_code = group.value_bins[column];
  scratch.segments[own][column] = own_cells.sum(cells, sibling, first, end);
  const bool has_missing_cell = missing_code < group.codes;
  if (first <= missing_code && missing_code < end) {
    scratch.missing[column] = unpack(cells[missing_code * kGroupFeatures]);
  }
  __syncthreads();

  Segment<Lane> segment{group.features[column], first, min(end, missing_code), {}, {}, {}};
  if (has_missing_cell) segment.missing = scratch.missing[column];
#pragma unroll 4
  for (int other = 0; other < kSegments; ++other) {
    if (other == own) segment.before = segment.total;
    segment.total = segment.total + scratch.segments[other][column];
  }
  return segment;
}

// What a child's constraints leave one feature.
struct Leeway {
  bool scans = true;
  int direction = 0;
  StepRange steps;
  int32_t missing_as = kNoBin;
};

HB_DEVICE Leeway leeway_of(const Wave& wave, int32_t child, int32_t feature) {
  if (feature < 0) return {.scans = false};
  const FeatureRule rule = own_problem(wave).constraints.features[feature];
  return {rule.categorical == 0 && may_use(wave, child, rule), rule.direction,
          wave.child_details[tree_index()][child].limits.steps, rule.missing_as};
}

// Stands in for a SegmentRows where rows are not estimated.
struct AnyRows {
  template <class Lane, class Cell>
  HB_DEVICE AnyRows(const Segment<Lane>& /*segment*/, const Cell* /*cells*/, int32_t /*rows*/,
                    const SplitRules& /*rules*/) {}
  template <class Lane>
  HB_DEVICE void add(Lane /*hessian*/) {}
  HB_DEVICE bool allows(bool /*missing_left*/) const { return true; }
};

// The estimated rows of the value bins up to where a thread's scan has come.
class SegmentRows {
 public:
  // The whole block takes part.
  template <class Lane, class Cell>
  HB_DEVICE SegmentRows(const Segment<Lane>& segment, const Cell* cells, int32_t rows,
                        const SplitRules& rules)
      : estimate_(rows, segment.total.sums(), rules), applies_(rules.estimates_rows) {
    if (!applies_) return;
    auto& shared = shared_memory<SearchScratch<Lane>>()->segment_rows;
    const int column = thread_index() % kGroupFeatures;
    const int own = thread_index() / kGroupFeatures;
    int32_t own_rows = 0;
#pragma unroll 2
    for (int32_t bin = segment.first_bin; bin < segment.end_bin; ++bin) {
      own_rows += estimate_.of(unpack(cells[bin * kGroupFeatures]).hessian);
    }
    shared[own][column] = own_rows;
    __syncthreads();
#pragma unroll 4
    for (int other = 0; other < kSegments; ++other) {
      if (other == own) through_ = all_;
      all_ += shared[other][column];
    }
  }

  template <class Lane>
  HB_DEVICE void add(Lane hessian) {
    through_ += estimate_.of(hessian);
  }
  HB_DEVICE bool allows(bool missing_left) const {
    return !applies_ || estimate_.allows_pass(missing_left, through_, all_);
  }

 private:
  RowEstimate estimate_;
  bool applies_;
  int32_t through_ = 0;
  int32_t all_ = 0;
};

template <bool kPlain, class Lane, class Cell, class OwnCells, class Rows>
HB_DEVICE Split scan_segment(const Segment<Lane>& segment, const Cell* cells, OwnCells& own_cells,
                             const Leeway& leeway, Rows rows, const SplitRules& rules) {
  if (!leeway.scans) return {};
  const NodeTerms node = node_terms(segment.total.sums(), leeway.steps, rules);
  const bool saw_missing = segment.missing.hessian != 0;
  const bool falls = rules.order != ScanOrder::kRising;
  Split best{.order = rules.order};
  const auto consider = [&](int32_t bin, bool missing_left, Pair<Lane> left) {
    if (!takes_pass(missing_left, saw_missing, leeway.missing_as, rules) ||
        !rows.allows(missing_left)) {
      return;
    }
    const float score =
        split_score<kPlain>(left.gradient, left.hessian, node, leeway.direction, rules);
    const Split split{score,       segment.feature, bin,        missing_left,
                      saw_missing, rules.order,     left.sums()};
    if (is_better(split, best)) best = split;
  };
  Pair<Lane> left = segment.before;
  own_cells.scan(cells, segment.first_bin, segment.end_bin, [&](int32_t bin, Pair<Lane> cell) {
    // An empty bin ties with the one before, and wins only in a falling pass.
    if (cell.hessian == 0 && bin > (falls ? segment.first_bin : 0)) {
      if (falls && best.missing_left && best.bin == bin - 1) best.bin = bin;
      return;
    }
    left = left + cell;
    rows.add(cell.hessian);
    consider(bin, false, left);
    consider(bin, true, left + segment.missing);
  });
  return best;
}

// Few threads share the top score, so only those are ranked in full.
template <class Lane>
HB_DEVICE void report_best(const Split& own, const Sums& total, Candidate* result) {
  auto& scratch = *shared_memory<SearchScratch<Lane>>();
  const bool found = own.feature >= 0;
  const uint32_t score = __float_as_uint(own.score);  // Positive, so its bits are in order.
  if (found) atomicMax(&scratch.top_score, score);
  __syncthreads();
  if (found && score == scratch.top_score) scratch.tied[atomicAdd(&scratch.ties, 1)] = own;
  __syncthreads();
  if (thread_index() != 0) return;
  Split best;
  for (int32_t i = 0; i < scratch.ties; ++i) {
    if (is_better(scratch.tied[i], best)) best = scratch.tied[i];
  }
  *result = {best, total};
}

template <bool kDetailed, Passes kPasses, class Lane, class Cell, class OwnCells>
HB_DEVICE void search(const Wave& wave, const Tree& tree) {
  auto& scratch = *shared_memory<SearchScratch<Lane>>();
  constexpr bool kEstimates = kPasses == Passes::kEstimating;
  using Rows = std::conditional_t<kEstimates, SegmentRows, AnyRows>;
  SplitRules rules = tree.rules;
  // As constants, these take no registers.
  if constexpr (kPasses == Passes::kRising) rules.order = ScanOrder::kRising;
  if constexpr (!kEstimates) rules.estimates_rows = false;
  const int32_t groups = tree.plan.groups;
  const int32_t items = 2 * tree.expansions * groups;
  for (int32_t item = block_index(); item < items; item += grid_blocks()) {
    const int32_t child_index = item / groups;
    const Expansion& expansion = wave.expansions[tree_index()][child_index / 2];
    const Child child = child_of(expansion, child_index % 2);
    if (!child.open) continue;
    if (thread_index() == 0) {
      scratch.top_score = 0;
      scratch.ties = 0;
    }
    const FeatureGroup& group = wave.batch.groups[tree.plan.first_group + item % groups];
    const int64_t column = group.first_line * kGroupFeatures + thread_index() % kGroupFeatures;
    Cell* cells = slot_cells<Cell>(wave, child.slot) + column;
    const Cell* sibling =
        child.subtracted ? slot_cells<Cell>(wave, expansion.new_slot) + column : nullptr;
    OwnCells own_cells;
    const Segment<Lane> segment = sum_segments<Lane>(group, cells, sibling, own_cells);
    const Leeway leeway = kDetailed ? leeway_of(wave, child_index, segment.feature) : Leeway{};
    const Rows rows(segment, cells, child.rows, rules);
    const Split best = rules.plain
                           ? scan_segment<true>(segment, cells, own_cells, leeway, rows, rules)
                           : scan_segment<false>(segment, cells, own_cells, leeway, rows, rules);
    if constexpr (kEstimates) {
      note_score(wave, child_index, best.feature, best.score, segment.total.sums());
    }
    const int32_t place = kDetailed ? child_index * tree.plan.candidates + item % groups : item;
    report_best<Lane>(best, segment.total.sums(), wave.candidates[tree_index()] + place);
  }
}

template <bool kDetailed, class NarrowCells, Passes kPasses>
__global__ void __launch_bounds__(kSplitThreads, kSplitBlocksPerMultiprocessor)
    split_search_kernel(Wave wave) {
  enter_phase(wave, Phase::kSplits);
  const Tree& tree = own_tree(wave);
  if (tree.expansions == 0) return;
  if (tree.rules.wide) {
    search<kDetailed, kPasses, int64_t, WideCell, CellsInMemory<int64_t, WideCell>>(wave, tree);
  } else {
    search<kDetailed, kPasses, int32_t, NarrowCell, NarrowCells>(wave, tree);
  }
}

template <class NarrowCells>
auto kernel_for(const Extras& extras) {
  if (extras.estimates_rows || (extras.scans_down && extras.detailed)) {
    return &split_search_kernel<true, CellsInMemory<int32_t, NarrowCell>, Passes::kEstimating>;
  }
  if (extras.scans_down) return &split_search_kernel<false, NarrowCells, Passes::kInAnyOrder>;
  return extras.detailed ? &split_search_kernel<true, NarrowCells, Passes::kRising>
                         : &split_search_kernel<false, NarrowCells, Passes::kRising>;
}

}  // namespace

void launch_split_search(const Launcher& launcher) {
  const Capacity& capacity = launcher.capacity;
  const Shape shape{capacity.children() * launcher.sizes().groups, capacity.trees, kSplitThreads,
                    sizeof(SearchScratch<int64_t>)};
  const auto kernel = launcher.sizes().codes <= kSegments * CellsInRegisters::kCells
                          ? kernel_for<CellsInRegisters>(launcher.extras())
                          : kernel_for<CellsInMemory<int32_t, NarrowCell>>(launcher.extras());
  launch(launcher, shape, kernel);
}

}  // namespace hornbeam::cuda
