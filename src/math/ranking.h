// LambdaMART, and the metrics of queries.
//
// A query's rows are ranked from zero by falling score_key, with ties as in Queries::rows.
// A row's derivatives add up pull() from its partners, in float32 and in the partners' rank order.
// A row among the top ranking_depth has all rows as partners, and any other has those top rows.
// A query is never divided, so these sums do not depend on the device.
#pragma once

#include "math/loss_sum.h"
#include "math/ordered_metrics.h"

namespace hornbeam {

HB_INLINE bool is_relevant(double target) { return target > 0; }

// 2^target - 1, unless the loss says otherwise.
HB_INLINE double relevance_gain(const Loss& loss, double target) {
  if (loss.first_gain == kLinearGains) return target;
  const auto whole = static_cast<int>(target);
  if (loss.first_gain != kExponentialGains) return loss.levels[loss.first_gain + whole];
  const double rest = target - whole;
  return power_of_two(whole) * (rest == 0 ? 1.0 : exponential(rest * 0.6931471805599453)) - 1;
}

// 1 / log2(rank + 2). Devices read these from a table.
HB_INLINE double rank_discount(int64_t rank) {
  return 0.6931471805599453 / logarithm(static_cast<double>(rank + 2));
}

// Shares of a query's value, which is at most one, are added as integers.
inline constexpr double kQueryQuanta = 0x1p52;

// One row's share of a query's metric, for ranks below the cut-off. `hits` counts the relevant rows
// up to and including it. `scale` is one over the best possible sum.
HB_INLINE int64_t ranked_metric_quanta(MetricKind kind, const Loss& loss, double target,
                                       int32_t rank, double discount, int32_t hits, double scale) {
  if (kind != MetricKind::kNdcg && !is_relevant(target)) return 0;
  const double term = kind == MetricKind::kNdcg  ? relevance_gain(loss, target) * discount
                      : kind == MetricKind::kMap ? static_cast<double>(hits) / (rank + 1)
                                                 : 1;
  return static_cast<int64_t>(term * scale * kQueryQuanta);
}

struct PairedRow {
  double target;
  int64_t key;  // From score_key.
  int32_t row;
};

// The same for a metric of pairs, where at(rank) gives a PairedRow. The AUC of a query counts all
// pairs, and of two equally relevant rows it wants the first above the second.
template <class At>
HB_INLINE int64_t paired_metric_quanta(MetricKind kind, int32_t rank, int32_t count, At at,
                                       double scale) {
  const PairedRow own = at(rank);
  double term = 0;
  if (kind == MetricKind::kQueryAuc) {
    for (int32_t place = rank + 1; place < count; ++place) {
      const PairedRow other = at(place);
      const bool is_right =
          own.target == other.target ? own.row < other.row : own.target > other.target;
      term += own.key == other.key ? 0.5 : is_right ? 1 : 0;
    }
  } else if (is_relevant(own.target)) {
    LabelWeights above;
    LabelWeights tied;
    for (int32_t place = 0; place < count && at(place).key >= own.key; ++place) {
      const PairedRow other = at(place);
      if (other.key > own.key) above = above + label_weights(other.target, 1);
      if (other.key == own.key) tied = tied + label_weights(other.target, 1);
    }
    term = own.target * mean_precision(above, tied);
  }
  return static_cast<int64_t>(term * scale * kQueryQuanta);
}

// A query's weighted value. One with nothing relevant has a scale of zero, and counts as perfect.
HB_INLINE double query_metric(const Metric& metric, int64_t quanta, double scale, float weight) {
  const double value = static_cast<double>(quanta) / kQueryQuanta;
  if (metric.is_of_pairs()) return weighted_loss(value, 1.0F);
  return weighted_loss(scale == 0 ? 1 : value, weight);
}

// A row in its place.
template <class F>
struct Ranked {
  F gain;      // From Queries::gains.
  F score;     // Less the query's highest. Zero if distances do not count.
  F odds;      // Its exponential.
  F rank;      // Used for MAP alone.
  F discount;  // Swapping two rows changes the metric by the gains' difference times this one's.
  F share;     // Where the loss shares_out_pairs, the row's part in the weight of each of its own.
};

template <class F>
HB_INLINE F ranked_odds(const Loss& loss, F score) {
  return exponential(greater(score * static_cast<float>(loss.slope), splat<F>(-80.0F)));
}

HB_INLINE float ranked_score(double score, double top) {
  return greater(static_cast<float>(score - top), -1e30F);
}

// MAP's discount needs the sum of these over the relevant rows, up to and including its own.
HB_INLINE int64_t reciprocal_quanta(int32_t rank) { return (int64_t{1} << 40) / (rank + 1); }

HB_INLINE float precision_discount(int32_t rank, int32_t hits, int64_t reciprocals) {
  return static_cast<float>(hits) / static_cast<float>(rank + 1) -
         static_cast<float>(reciprocals) * 0x1p-40F;
}

template <class F>
struct Pulls {
  F gradient{};
  F hessian{};
  F strength{};  // The sum of the gradients' sizes.
};

// Dividing by the scores' distance keeps pairs that are far apart from dominating. `closest` is
// least_distance's.
template <Objective kObjective, bool kShares, class F>
HB_INLINE void pull(const Ranked<F>& own, const Ranked<float>& partner, float closest,
                    Pulls<F>& sums) {
  const F advantage = own.gain - partner.gain;
  F change = advantage != 0.0F ? splat<F>(1.0F) : F{};
  if constexpr (kObjective != Objective::kPairwise) {
    F distance = own.discount - partner.discount;
    if constexpr (kObjective == Objective::kMap) {
      // A relevant row that moves up is one more hit at its new place.
      const F lift = 1.0F / (own.rank + 1.0F) - 1.0F / (partner.rank + 1.0F);
      distance = advantage * lift < 0.0F ? distance + lift : distance;
    }
    change = magnitude(advantage * distance);
  }
  if constexpr (kShares) change *= own.share + partner.share;
  const F size = change / (magnitude(own.score - partner.score) + closest);
  const F inverse = 1.0F / (own.odds + partner.odds);
  const F wins = own.odds * inverse;
  const F loses = partner.odds * inverse;
  const F force = size * (advantage > 0.0F ? loses : wins);
  sums.gradient += advantage > 0.0F ? -force : force;
  sums.hessian += size * (wins * loses);
  sums.strength += force;
}

// Calls visit with pull's template arguments. For host code.
template <class Visit>
inline __attribute__((always_inline)) auto with_pairs(Objective objective, bool shares,
                                                      Visit visit) {
  using enum Objective;
  if (objective == kNdcg) {
    return shares ? visit.template operator()<kNdcg, true>()
                  : visit.template operator()<kNdcg, false>();
  }
  if (objective == kMap) {
    return shares ? visit.template operator()<kMap, true>()
                  : visit.template operator()<kMap, false>();
  }
  return shares ? visit.template operator()<kPairwise, true>()
                : visit.template operator()<kPairwise, false>();
}

// `lowest` is the last row's ranked_score. While all scores are equal, distances say nothing.
HB_INLINE float least_distance(float lowest) { return lowest < 0.0F ? 0.01F : 1.0F; }

HB_INLINE int64_t strength_quanta(const Loss& loss, float strength) {
  return static_cast<int64_t>(lesser(strength, loss.most_strength) * 0x1p20F);
}

// Multiplies a query's derivatives, so that one with many wrong pairs does not drown the others.
HB_INLINE float query_damping(const Loss& loss, int64_t strength) {
  if (!loss.damps_queries) return 1;
  const double total = static_cast<double>(strength + 1) * 0x1p-20 * loss.slope;
  return static_cast<float>(logarithm(1 + total) * 1.4426950408889634 / total);
}

// The listwise objective, XE-NDCG: the cross entropy between the softmax of a query's scores and
// its rows' shares of the gain. The gradient has the first three terms of a series for the Newton
// step of the full hessian. pair(i) is the result for row i, and holds the work until then.
template <class Score, class Gain, class Pair>
HB_INLINE void listwise_derivatives(int32_t count, Score score, Gain gain, Pair pair) {
  double top = score(0);
  for (int32_t i = 1; i < count; ++i) top = greater<double>(score(i), top);
  double total = 0;
  for (int32_t i = 0; i < count; ++i) {
    total += pair(i).hessian = exponential(greater(ranked_score(score(i), top), -kLargestLogOdds));
  }
  const auto chance = [&](int32_t i) { return pair(i).hessian / total; };
  const auto rest = [&](int32_t i) { return greater(1 - chance(i), 0x1p-40); };
  const auto first = [&](int32_t i) { return count == 1 ? 0 : chance(i) - gain(i); };
  double firsts = 0;
  for (int32_t i = 0; i < count; ++i) firsts += first(i) / rest(i);
  const auto second = [&](int32_t i) { return chance(i) * (firsts - first(i) / rest(i)); };
  double seconds = 0;
  for (int32_t i = 0; i < count; ++i) seconds += second(i) / rest(i);
  for (int32_t i = 0; i < count; ++i) {
    const double third = chance(i) * (seconds - second(i) / rest(i));
    pair(i) = {static_cast<float>(first(i) + second(i) + third),
               static_cast<float>(chance(i) * rest(i))};
  }
}

}  // namespace hornbeam
