#pragma once

#include "cpu/simd/scan.h"
#include "cpu/simd/sorting.h"

namespace hornbeam::cpu::simd {

constexpr int kCodeRoom = SmallSet::kCapacity + kCellGroup;

// A feature's codes that have rows, sorted by a key of their sums, ties by code.
template <class Cells>
class PresentCodes {
 public:
  // `cells` are cumulative, like any feature's. The code after them has the rest of `total`.
  HB_INLINE PresentCodes(const int64_t* cells, int32_t value_bins, const Sums& total) {
    Sums before;
    int32_t count = 0;
    for (int32_t code = 0; code <= value_bins; ++code) {
      const Sums through = code < value_bins ? Cells::at(cells, code) : total;
      Cells::put(own_, count, through - before);
      codes_[count] = static_cast<uint8_t>(code);
      count += through.hessian != before.hessian ? 1 : 0;
      before = through;
    }
    for (int i = 0; i < kCellGroup; ++i) Cells::put(own_, count + i, total);
    count_ = count;
  }

  HB_INLINE int32_t count() const { return count_; }

  // Writes cumulative cells in that order.
  template <class KeyOf>
  HB_INLINE void sort(const SplitRules& rules, KeyOf key_of, int64_t* sorted) {
    const int32_t count = count_;
    alignas(64) float keys[kCodeRoom];
    for (int32_t first = 0; first < (count + kLanes - 1) / kLanes * kLanes;
         first += kLanesOf<typename Cells::Lanes>) {
      const auto own = Cells::load_lanes(own_ + first * Cells::kWords);
      store(keys + first, key_of(in_narrow_quanta(own.gradient, own.hessian, rules)));
    }
    order_by_counting(keys, count, order_);
    Sums running;
    for (int32_t i = 0; i < count; ++i) {
      running = running + Cells::at(own_, order_[i]);
      Cells::put(sorted, i, running);
    }
    for (int i = 0; i < kCellGroup; ++i) Cells::put(sorted, count + i, running);
  }

  // After sorting.
  HB_INLINE uint8_t at(int32_t place) const { return codes_[order_[place]]; }

 private:
  alignas(64) int64_t own_[kCodeRoom * Cells::kWords];
  int32_t order_[kCodeRoom];
  uint8_t codes_[kCodeRoom];
  int32_t count_;
};

// See math/categories.h.
template <class Cells, bool kPlain>
static void scan_categories(const int64_t* cells, const HistogramFeature& entry,
                            const NodeTerms& node, const SplitRules& rules, Finding& best) {
  PresentCodes<Cells> present(cells, entry.value_bins, node.total);
  const int32_t count = present.count();
  if (count < 2) return;
  const Derivatives<float> whole = in_narrow_quanta(node.total, rules);
  alignas(64) int64_t sorted[kCodeRoom * Cells::kWords];
  present.sort(
      rules, [&](auto own) { return category_key(own, whole, rules); }, sorted);
  Split found;
  scan_bins<Cells, kPlain, false>(sorted, {entry.feature, count - 1}, node, rules, found);
  if (found.feature < 0) return;
  found.score = category_score(found.score, count, whole, rules);
  if (!is_better(found, best.split)) return;

  best.split = found;
  const uint32_t absent = absent_codes_go_left(found.left, node.total) ? ~0U : 0U;
  for (uint32_t& word : best.left_codes.words) word = absent;
  for (int32_t i = 0; i < count; ++i) best.left_codes.put(present.at(i), i <= found.bin);
}

// A bound on a lister's score under kByStep: the best of all cuts in its order, among which are its
// runs. Vectors find this far sooner, and it rules out most features.
template <class Cells, bool kPlain>
static float best_cut_of_steps(const int64_t* cells, const HistogramFeature& entry,
                               const NodeTerms& node, const SplitRules& rules) {
  const int32_t listable = entry.value_bins - 1;  // The last code is never listed.
  if (listable == 0) return kNoScore;
  PresentCodes<Cells> present(cells, listable, Cells::at(cells, listable - 1));
  alignas(64) int64_t cuts[(1 + kCodeRoom) * Cells::kWords];
  Cells::put(cuts, 0, {});  // Codes with no rows may come first.
  const auto step = [&](auto own) {
    return newton_step(own.gradient, own.hessian, rules.penalties);
  };
  present.sort(rules, step, cuts + Cells::kWords);
  const ScannedFeature scanned{entry.feature, present.count() + 1, 0,
                               node.total - Cells::at(cells, entry.value_bins - 1)};
  Split found;
  scan_bins<Cells, kPlain, false>(cuts, scanned, node, rules, found);
  if (scanned.missing.hessian != 0)
    scan_bins<Cells, kPlain, true>(cuts, scanned, node, rules, found);
  return found.score;
}

// See math/category_lists.h. Returns the feature's best score.
template <class Cells>
static float list_categories(const int64_t* cells, int32_t value_bins, const Sums& total,
                             const CategoryLister& lister, Finding& best) {
  const auto sums_of = [&](int32_t code) {
    return Cells::at(cells, code) - (code == 0 ? Sums{} : Cells::at(cells, code - 1));
  };
  alignas(64) float keys[kCodeRoom];
  uint8_t codes[kCodeRoom];
  int32_t count = 0;
  for (int32_t code = 0; code < value_bins; ++code) {
    const Sums own = sums_of(code);
    if (!lister.is_listable(code, own)) continue;
    keys[count] = lister.listing_key(own);
    codes[count++] = static_cast<uint8_t>(code);
  }
  store(keys + count, Floats{});
  int32_t order[kCodeRoom];
  order_by_counting(keys, count, order);
  const Listing found = lister.best([&](int32_t place) { return sums_of(codes[order[place]]); },
                                    count, total - Cells::at(cells, value_bins - 1));
  if (!is_better(found.split, best.split)) return found.split.score;

  best.split = found.split;
  lister.collect_left_codes(
      found, [&](int32_t place) { return codes[order[place]]; }, best.left_codes);
  return found.split.score;
}

}  // namespace hornbeam::cpu::simd
