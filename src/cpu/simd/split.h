#pragma once

#include "cpu/simd/categories.h"
#include "cpu/simd/histogram.h"

namespace hornbeam::cpu::simd {

// kRising must tell whether that is the ScanOrder, under which rows are never estimated.
template <class Cells, bool kPlain, bool kRising>
class NodeScanner {
 public:
  HB_INLINE NodeScanner(const SearchJob& job, const NodeSearch* node, Finding* best)
      : rules_(job.rules),
        terms_(node_terms(node->total, node->limits.steps, job.rules)),
        filter_(node->limits, job.columns, job.constraints),
        rows_(node->rows),
        estimate_(node->rows, node->total, job.rules),
        retires_(job.columns.retires),
        retiring_score_(retires_ ? retiring_score(terms_, rules_) : kNoScore),
        best_(*best) {}

  HB_INLINE void scan(const int64_t* cells, const HistogramFeature& entry,
                      const FeatureRule& rule) const {
    if (!filter_.allows(rule)) return;
    if (rule.categorical != 0) {
      if (rules_.lists.search != SetSearch::kBestCut) {
        if (rules_.lists.search == SetSearch::kByStep && rule.categorical != kSingles &&
            !retires_ &&
            best_cut_of_steps<Cells, kPlain>(cells, entry, terms_, rules_) < best_.split.score) {
          return;
        }
        const CategoryLister lister(entry.feature, rule, entry.value_bins, terms_, rows_, rules_);
        return note_score(
            list_categories<Cells>(cells, entry.value_bins, terms_.total, lister, best_), rule);
      }
      return scan_categories<Cells, kPlain>(cells, entry, terms_, rules_, best_);
    }
    const ScannedFeature scanned{entry.feature, entry.value_bins, rule.direction,
                                 terms_.total - Cells::at(cells, entry.value_bins - 1)};
    const bool saw_missing = scanned.missing.hessian != 0;
    if constexpr (kRising) {
      scan_bins<Cells, kPlain, false>(cells, scanned, terms_, rules_, best_.split);
      if (saw_missing) scan_bins<Cells, kPlain, true>(cells, scanned, terms_, rules_, best_.split);
    } else {
      if (takes_pass(false, saw_missing, rule.missing_as, rules_))
        pass<false>(cells, scanned, rule);
      if (takes_pass(true, saw_missing, rule.missing_as, rules_)) pass<true>(cells, scanned, rule);
    }
  }

 private:
  HB_INLINE void note_score(float score, const FeatureRule& rule) const {
    best_.useful_columns |= score > retiring_score_ ? column_bit(rule) : 0;
  }

  template <bool kLeft>
  HB_INLINE void pass(const int64_t* cells, const ScannedFeature& scanned,
                      const FeatureRule& rule) const {
    const auto scan_with = [&](auto rows) __attribute__((always_inline)) {
      return scan_bins<Cells, kPlain, kLeft, kLeft>(cells, scanned, terms_, rules_, best_.split,
                                                    rows);
    };
    const int64_t all_values = terms_.total.hessian - scanned.missing.hessian;
    const auto top = rules_.estimates_rows
                         ? scan_with(SideRows<typename Cells::Lanes, kLeft>(estimate_, all_values))
                         : scan_with(AnyRows{});
    if (retires_) note_score(lane_max(top), rule);
  }

  SplitRules rules_;
  NodeTerms terms_;
  FeatureFilter filter_;
  int64_t rows_;
  RowEstimate estimate_;
  bool retires_;
  float retiring_score_;
  Finding& best_;
};

template <class Cells, bool kPlain, bool kRising>
static void search_features(const SearchJob& job) {
  const NodeScanner<Cells, kPlain, kRising> own(job, job.own, job.own_best);
  const NodeScanner<Cells, kPlain, kRising> sibling(job, job.sibling, job.sibling_best);
  for (int32_t index = 0; index < job.feature_count; ++index) {
    const HistogramFeature entry = job.features[index];
    const FeatureRule& rule = job.constraints.features[entry.feature];
    const int64_t first_word = entry.histogram_cell * Cells::kWords;
    const int64_t* built = job.built + first_word;
    if (job.parent != nullptr) {
      int64_t* rest = job.parent + first_word;
      const int64_t words = padded_bins(entry) * Cells::kWords;
#pragma GCC unroll 2
      for (int64_t i = 0; i < words; i += kLongLanes) {
        store(rest + i, load<Longs>(rest + i) - load<Longs>(built + i));
      }
      sibling.scan(rest, entry, rule);
    }
    if (job.own->wanted) own.scan(built, entry, rule);
  }
}

static void search(const SearchJob& job) {
  with_cells(job.rules, [&]<class Cells>(Cells /*cells*/, auto plain) {
    if (job.rules.order == ScanOrder::kRising) {
      search_features<Cells, plain(), true>(job);
    } else {
      search_features<Cells, plain(), false>(job);
    }
  });
}

}  // namespace hornbeam::cpu::simd
