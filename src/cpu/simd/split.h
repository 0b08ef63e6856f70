#pragma once

#include "cpu/simd/histogram.h"

namespace hornbeam::cpu::simd {

struct NarrowCells {
  static constexpr int64_t kWords = 1;
  using Lanes = Ints;

  static HB_INLINE Derivatives<Lanes> load_lanes(const int64_t* cells) {
    const Pairs<Lanes> halves = load_pairs<Lanes>(cells);
    return {halves.second, halves.first};
  }
  static HB_INLINE Sums at(const int64_t* cells, int64_t bin) { return unpack_narrow(cells[bin]); }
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
};

// The padding after the last value bin repeats it, and so loses every tie.
template <class Cells, bool kPlain, bool kMissingLeft>
HB_INLINE void scan_bins(const int64_t* cells, const HistogramFeature& entry, const Sums& missing,
                         const Sums total, float parent_step, const SplitRules& rules,
                         Split& best) {
  using I = typename Cells::Lanes;
  using F = Like<float, I>;
  using Bins = Like<int32_t, I>;
  F top = splat<F>(kNoScore);
  Bins top_bin{};
  auto bins = lane_numbers<Bins>();
  for (int64_t first = 0; first < entry.value_bins; first += kLanesOf<I>) {
    Derivatives<I> left = Cells::load_lanes(cells + first * Cells::kWords);
    if constexpr (kMissingLeft) {
      left.gradient += static_cast<ElementOf<I>>(missing.gradient);
      left.hessian += static_cast<ElementOf<I>>(missing.hessian);
    }
    const F score = split_score<kPlain>(left.gradient, left.hessian, total, parent_step, rules);
    top_bin = score > top ? bins : top_bin;
    top = greater(score, top);
    bins += kLanesOf<I>;
  }
  if constexpr (kLanesOf<I> == kLanes) {
    if (mask_bits(top >= best.score) == 0) return;
  }
  Split found;
  found.score = lane_max(top);
  found.feature = entry.feature;
  found.missing_left = kMissingLeft;
  found.bin = -lane_max(top == found.score ? -top_bin : splat<Bins>(-INT32_MAX));
  if (!is_better(found, best)) return;
  found.saw_missing = missing.hessian != 0;
  found.left = Cells::at(cells, found.bin) + (kMissingLeft ? missing : Sums{});
  best = found;
}

template <class Cells, bool kPlain>
HB_INLINE void scan_feature(const int64_t* cells, const HistogramFeature& entry, float parent_step,
                            const SplitRules& rules, NodeSearch& node) {
  const Sums missing = node.total - Cells::at(cells, entry.value_bins - 1);
  scan_bins<Cells, kPlain, false>(cells, entry, missing, node.total, parent_step, rules, node.best);
  if (missing.hessian == 0) return;
  scan_bins<Cells, kPlain, true>(cells, entry, missing, node.total, parent_step, rules, node.best);
}

template <class Cells, bool kPlain>
static void search_features(SearchJob& job) {
  const SplitRules rules = job.rules;
  const float built_step = kPlain ? 0 : node_step(job.built_node.total, rules);
  const float sibling_step = kPlain ? 0 : node_step(job.sibling.total, rules);
  for (int32_t index = 0; index < job.feature_count; ++index) {
    const HistogramFeature entry = job.features[index];
    const int64_t first_word = entry.histogram_cell * Cells::kWords;
    const int64_t* built = job.built + first_word;
    if (job.parent != nullptr) {
      int64_t* sibling = job.parent + first_word;
      const int64_t words = padded_bins(entry) * Cells::kWords;
#pragma GCC unroll 2
      for (int64_t i = 0; i < words; i += kLongLanes) {
        store(sibling + i, load<Longs>(sibling + i) - load<Longs>(built + i));
      }
      scan_feature<Cells, kPlain>(sibling, entry, sibling_step, rules, job.sibling);
    }
    if (job.built_node.wanted) {
      scan_feature<Cells, kPlain>(built, entry, built_step, rules, job.built_node);
    }
  }
}

static void search(SearchJob& job) {
  if (job.rules.wide) {
    job.rules.plain ? search_features<WideCells, true>(job)
                    : search_features<WideCells, false>(job);
  } else {
    job.rules.plain ? search_features<NarrowCells, true>(job)
                    : search_features<NarrowCells, false>(job);
  }
}

}  // namespace hornbeam::cpu::simd
