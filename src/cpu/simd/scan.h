// Finds the best candidate in one run of cumulative cells.
#pragma once

#include "cpu/simd/vectors.h"

namespace hornbeam::cpu::simd {

struct NarrowCells {
  static constexpr int64_t kWords = 1;
  using Lanes = Ints;

  static HB_INLINE Derivatives<Lanes> load_lanes(const int64_t* cells) {
    const Pairs<Lanes> halves = load_pairs<Lanes>(cells);
    return {halves.second, halves.first};
  }
  static HB_INLINE Sums at(const int64_t* cells, int64_t bin) { return unpack_narrow(cells[bin]); }
  static HB_INLINE void put(int64_t* cells, int64_t bin, const Sums& sums) {
    cells[bin] =
        pack_narrow(static_cast<int32_t>(sums.gradient), static_cast<int32_t>(sums.hessian));
  }
};

struct WideCells {
  static constexpr int64_t kWords = 2;
  using Lanes = Longs;

  static HB_INLINE Derivatives<Lanes> load_lanes(const int64_t* cells) {
    const Pairs<Lanes> words = load_pairs<Lanes>(cells);
    return {words.first, words.second};
  }
  static HB_INLINE Sums at(const int64_t* cells, int64_t bin) {
    return {cells[2 * bin], cells[2 * bin + 1]};
  }
  static HB_INLINE void put(int64_t* cells, int64_t bin, const Sums& sums) {
    cells[2 * bin] = sums.gradient;
    cells[2 * bin + 1] = sums.hessian;
  }
};

// Calls visit(Cells{}, plain), where the type of `plain` holds rules.plain.
template <class Visit>
HB_INLINE auto with_cells(const SplitRules& rules, Visit visit) {
  if (rules.wide) {
    return rules.plain ? visit(WideCells{}, std::true_type{})
                       : visit(WideCells{}, std::false_type{});
  }
  return rules.plain ? visit(NarrowCells{}, std::true_type{})
                     : visit(NarrowCells{}, std::false_type{});
}

struct ScannedFeature {
  int32_t feature = 0;
  int32_t bins = 0;
  int32_t direction = 0;
  Sums missing;
};

// Stands in for a SideRows where rows are not estimated.
struct AnyRows {
  template <class I, class F>
  HB_INLINE F limit(I /*hessians*/, F scores) const {
    return scores;
  }
};

// Adds up a pass's estimates of rows, from cumulative hessians that come a vector at a time.
template <class I, bool kFalling>
class SideRows {
 public:
  HB_INLINE SideRows(const RowEstimate& estimate, int64_t all_values)
      : estimate_(estimate),
        earlier_(splat<I>(kFalling ? static_cast<ElementOf<I>>(all_values) : 0)) {}

  template <class F>
  HB_INLINE F limit(I hessians, F scores) {
    I own;
    if constexpr (kFalling) {
      own = shuffled(hessians, earlier_, [](int lane) { return lane + 1; }) - hessians;
    } else {
      own =
          hessians - shuffled(earlier_, hessians, [](int lane) { return lane + kLanesOf<I> - 1; });
    }
    const Counts rows = passed_ + running_sums<1, kFalling>(estimate_.of(own));
    passed_ = shuffled(rows, rows, [](int) { return kFalling ? 0 : kLanesOf<I> - 1; });
    earlier_ = hessians;
    return estimate_.allows(rows) ? scores : splat<F>(kNoScore);
  }

 private:
  using Counts = Like<int32_t, I>;

  RowEstimate estimate_;
  I earlier_;
  Counts passed_{};
};

// The padding after the last bin repeats it. So it loses every tie in a rising pass, and in a
// falling one, which has missing values on the left, it leaves nothing on the right. Returns
// each lane's top score.
template <class Cells, bool kPlain, bool kMissingLeft, bool kFalling = false, class Rows = AnyRows>
HB_INLINE auto scan_bins(const int64_t* cells, const ScannedFeature& entry, const NodeTerms node,
                         const SplitRules& rules, Split& best, Rows rows = {}) {
  using I = typename Cells::Lanes;
  using F = Like<float, I>;
  using Bins = Like<int32_t, I>;
  constexpr int32_t kSign = kFalling ? -1 : 1;
  F top = splat<F>(kNoScore);
  Bins top_bin{};
  const int32_t start = kFalling ? (entry.bins - 1) / kLanesOf<I> * kLanesOf<I> : 0;
  auto bins = lane_numbers<Bins>() + start;
  for (int64_t first = start; kFalling ? first >= 0 : first < entry.bins;
       first += int64_t{kSign} * kLanesOf<I>) {
    const Derivatives<I> values = Cells::load_lanes(cells + first * Cells::kWords);
    Derivatives<I> left = values;
    if constexpr (kMissingLeft) {
      left.gradient += static_cast<ElementOf<I>>(entry.missing.gradient);
      left.hessian += static_cast<ElementOf<I>>(entry.missing.hessian);
    }
    const F score = rows.limit(values.hessian, split_score<kPlain>(left.gradient, left.hessian,
                                                                   node, entry.direction, rules));
    top_bin = score > top ? bins : top_bin;
    top = greater(score, top);
    bins += kSign * kLanesOf<I>;
  }
  if constexpr (kLanesOf<I> == kLanes) {
    if (mask_bits(top >= best.score) == 0) return top;
  }
  Split found;
  found.score = lane_max(top);
  found.feature = entry.feature;
  found.missing_left = kMissingLeft;
  found.order = rules.order;
  found.bin = -kSign * lane_max(top == found.score ? -kSign * top_bin : splat<Bins>(-INT32_MAX));
  if (!is_better(found, best)) return top;
  found.saw_missing = entry.missing.hessian != 0;
  found.left = Cells::at(cells, found.bin) + (kMissingLeft ? entry.missing : Sums{});
  best = found;
  return top;
}

static uint64_t mark_promising(const int64_t* parts, const NodeTerms& terms,
                               const SplitRules& tree_rules, float least) {
  return with_cells(tree_rules, [&]<class Cells>(Cells /*cells*/, auto plain) {
    using I = typename Cells::Lanes;
    const NodeTerms node = terms;
    const SplitRules rules = tree_rules;
    uint64_t marks = 0;
    for (int first = 0; first < kPromisingGroup; first += kLanesOf<I>) {
      const Derivatives<I> part = Cells::load_lanes(parts + first * Cells::kWords);
      const auto reaches =
          split_score<plain()>(part.gradient, part.hessian, node, 0, rules) >= least;
      Ints whole{};
      store(&whole, reaches);
      marks |= uint64_t{mask_bits(whole)} << first;
    }
    return marks;
  });
}

}  // namespace hornbeam::cpu::simd
