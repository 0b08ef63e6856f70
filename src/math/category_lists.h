// Splits a categorical feature by listing a few categories, where SetSearch is not kBestCut.
//
// The codes that are is_listable are sorted by listing_key, ties by code. A list is one of them if
// the feature is kSingles, and otherwise a run from either end. The first best list wins.
#pragma once

#include "math/constraints.h"
#include "math/row_estimate.h"

namespace hornbeam {

struct Listing {
  Split split;
  int32_t first = 0;  // The listed places in the order.
  int32_t end = 0;
  bool lists_missing = false;
};

class CategoryLister {
 public:
  HB_INLINE CategoryLister(int32_t feature, const FeatureRule& rule, int32_t value_bins,
                           const NodeTerms& node, int64_t rows, const SplitRules& rules)
      : feature_(feature),
        value_bins_(value_bins),
        singles_(rule.categorical == kSingles),
        node_(node),
        estimate_(rows, node.total, rules),
        rules_(rules) {}

  // Under kByStep, the last code stands for all categories that have none of their own.
  HB_INLINE bool is_listable(int32_t code, const Sums& own) const {
    if (!listed_go_left()) return code < value_bins_ - 1;
    return code < value_bins_ && own.hessian != 0 &&
           (singles_ || estimate_.of(own.hessian) >= rules_.lists.category_rows);
  }

  HB_INLINE float listing_key(const Sums& own) const {
    if (singles_) return 0;
    const Derivatives<float> sizes = in_narrow_quanta(own, rules_);
    if (listed_go_left()) return sizes.gradient / (sizes.hessian + rules_.lists.smoothing);
    if (own.hessian == 0) return 0;
    return newton_step(sizes.gradient, sizes.hessian, rules_.penalties);
  }

  // sorted(place) gives the sums of each of the `count` listable codes.
  template <class Sorted>
  HB_INLINE Listing best(Sorted sorted, int32_t count, const Sums& missing) const {
    if (singles_) return best_single(sorted, count, missing);
    return listed_go_left() ? best_short_run(sorted, count) : best_run(sorted, count, missing);
  }

  // code(place) gives the listable codes in their order.
  template <class Code>
  HB_INLINE void collect_left_codes(const Listing& found, Code code, SmallSet& left) const {
    const bool side = listed_go_left();
    for (uint32_t& word : left.words) word = side ? 0U : ~0U;
    for (int32_t place = found.first; place < found.end; ++place) left.put(code(place), side);
    if (found.lists_missing) left.put(value_bins_, side);
  }

 private:
  HB_INLINE bool listed_go_left() const {
    return rules_.lists.search == SetSearch::kBySmoothedMean;
  }

  // Returns whether the list is the best so far.
  HB_INLINE bool consider(const Sums& listed, const NodeTerms& node, const SplitRules& rules,
                          Split& best) const {
    const Sums left = listed_go_left() ? listed : node.total - listed;
    const float score = score_of(left, node, 0, rules);
    if (!(score > best.score)) return false;
    best = {.score = score, .feature = feature_, .left = left};
    return true;
  }

  template <class Sorted>
  HB_INLINE Listing best_single(Sorted sorted, int32_t count, const Sums& missing) const {
    const int32_t ways = !listed_go_left() && missing.hessian != 0 ? 2 : 1;
    Listing best;
    for (int32_t turn = 0; turn < count * ways; ++turn) {
      const int32_t place = turn / ways;
      const bool with_missing = turn % ways != 0;
      const Sums listed = sorted(place) + (with_missing ? missing : Sums{});
      if (listed_go_left() && !estimate_.allows(estimate_.of(listed.hessian))) continue;
      if (consider(listed, node_, rules_, best.split)) {
        best = {best.split, place, place + 1, with_missing};
      }
    }
    return best;
  }

  // The low end is listed in both passes. Missing values stay away from the pass's own end.
  template <class Sorted>
  HB_INLINE Listing best_run(Sorted sorted, int32_t count, const Sums& missing) const {
    Sums listable = missing;
    for (int32_t place = 0; place < count; ++place) listable = listable + sorted(place);
    Listing best;
    for (int pass = 0; pass < 2; ++pass) {
      Sums run;
      for (int32_t size = 1; size < lesser(count, rules_.lists.longest); ++size) {
        run = run + sorted(pass == 0 ? size - 1 : count - size);
        if (consider(pass == 0 ? run : listable - run, node_, rules_, best.split)) {
          best = {best.split, 0, pass == 0 ? size : count - size, pass != 0};
        }
      }
    }
    return best;
  }

  // Runs of up to half the codes, tried whenever they have grown by a group of rows.
  template <class Sorted>
  HB_INLINE Listing best_short_run(Sorted sorted, int32_t count) const {
    const ListRules& lists = rules_.lists;
    SplitRules stiff = rules_;
    stiff.penalties.lambda += lists.lambda;
    const NodeTerms stiff_node = node_terms(node_.total, node_.range, stiff);
    Listing best;
    for (int pass = 0; pass < 2; ++pass) {
      Sums run;
      int32_t rows = 0;
      int32_t rows_when_tried = 0;
      for (int32_t size = 1; size <= lesser((count + 1) / 2, lists.longest); ++size) {
        const Sums own = sorted(pass == 0 ? size - 1 : count - size);
        run = run + own;
        rows += estimate_.of(own.hessian);
        if (!estimate_.allows(rows) || run.hessian >> rules_.count_bits < rules_.min_hessian ||
            lesser(rows - rows_when_tried, estimate_.rows() - rows) < lists.group_rows) {
          continue;
        }
        rows_when_tried = rows;
        if (consider(run, stiff_node, stiff, best.split)) {
          best = {best.split, pass == 0 ? 0 : count - size, pass == 0 ? size : count};
        }
      }
    }
    if (best.split.feature < 0) return best;
    // The children bear the stiffer penalty, and the node that they are measured against does not.
    const float gain = gain_of_score(best.split.score, stiff_node, stiff) -
                       (worth(node_, rules_) - worth(stiff_node, stiff));
    best.split.score = score_of_gain(gain, node_, rules_);
    return gain > 0.0F ? best : Listing{};
  }

  // What the node's own step takes off the penalised loss.
  static HB_INLINE float worth(const NodeTerms& node, const SplitRules& rules) {
    return improvement(in_narrow_quanta(node.total, rules), base_step(node, rules), 0.0F,
                       rules.penalties);
  }

  int32_t feature_;
  int32_t value_bins_;
  bool singles_;
  const NodeTerms& node_;
  RowEstimate estimate_;
  const SplitRules& rules_;
};

}  // namespace hornbeam
