#pragma once

#include "cpu/simd/scan.h"
#include "cpu/simd/sorting.h"

namespace hornbeam::cpu::simd {

// See math/categories.h. `cells` are cumulative, like any feature's.
template <class Cells, bool kPlain>
static void scan_categories(const int64_t* cells, const HistogramFeature& entry,
                            const NodeTerms& node, const SplitRules& rules, Finding& best) {
  using I = typename Cells::Lanes;
  constexpr int kRoom = SmallSet::kCapacity + kCellGroup;
  alignas(64) int64_t present[kRoom * Cells::kWords];
  uint8_t codes[kRoom];
  int32_t count = 0;
  Sums before;
  for (int32_t code = 0; code <= entry.value_bins; ++code) {
    const Sums through = code < entry.value_bins ? Cells::at(cells, code) : node.total;
    Cells::put(present, count, through - before);
    codes[count] = static_cast<uint8_t>(code);
    count += through.hessian != before.hessian ? 1 : 0;
    before = through;
  }
  if (count < 2) return;

  const Derivatives<float> whole = in_narrow_quanta(node.total, rules);
  alignas(64) float keys[kRoom];
  for (int i = 0; i < kCellGroup; ++i) Cells::put(present, count + i, node.total);
  for (int32_t first = 0; first < (count + kLanes - 1) / kLanes * kLanes; first += kLanesOf<I>) {
    const Derivatives<I> own = Cells::load_lanes(present + first * Cells::kWords);
    store(keys + first,
          category_key(in_narrow_quanta(own.gradient, own.hessian, rules), whole, rules));
  }
  int32_t order[kRoom];
  order_by_counting(keys, count, order);

  alignas(64) int64_t sorted[kRoom * Cells::kWords];
  Sums running;
  for (int32_t i = 0; i < count; ++i) {
    running = running + Cells::at(present, order[i]);
    Cells::put(sorted, i, running);
  }
  for (int i = 0; i < kCellGroup; ++i) Cells::put(sorted, count + i, running);
  Split found;
  scan_bins<Cells, kPlain, false>(sorted, {entry.feature, count - 1}, node, rules, found);
  if (found.feature < 0) return;
  found.score = category_score(found.score, count, whole, rules);
  if (!is_better(found, best.split)) return;

  best.split = found;
  const uint32_t absent = absent_codes_go_left(found.left, node.total) ? ~0U : 0U;
  for (uint32_t& word : best.left_codes.words) word = absent;
  for (int32_t i = 0; i < count; ++i) best.left_codes.put(codes[order[i]], i <= found.bin);
}

// See math/category_lists.h. Returns the feature's best score.
template <class Cells>
static float list_categories(const int64_t* cells, int32_t value_bins, const Sums& total,
                             const CategoryLister& lister, Finding& best) {
  constexpr int kRoom = SmallSet::kCapacity + kCellGroup;
  const auto sums_of = [&](int32_t code) {
    return Cells::at(cells, code) - (code == 0 ? Sums{} : Cells::at(cells, code - 1));
  };
  alignas(64) float keys[kRoom];
  uint8_t codes[kRoom];
  int32_t count = 0;
  for (int32_t code = 0; code < value_bins; ++code) {
    const Sums own = sums_of(code);
    if (!lister.is_listable(code, own)) continue;
    keys[count] = lister.listing_key(own);
    codes[count++] = static_cast<uint8_t>(code);
  }
  store(keys + count, Floats{});
  int32_t order[kRoom];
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
