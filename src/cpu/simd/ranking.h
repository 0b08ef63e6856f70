#pragma once

#include "cpu/simd/vectors.h"

namespace hornbeam::cpu::simd {

template <Objective kObjective, bool kShares>
HB_INLINE void pull_from(const RankedQuery& query, const Ranked<Floats>& own, int32_t first,
                         int32_t end, float closest, Pulls<Floats>& sums) {
  for (int32_t i = first; i < end; ++i) {
    const Ranked<float> partner{query.gains[i],        query.scores[i],    query.odds[i],
                                static_cast<float>(i), query.discounts[i], query.shares[i]};
    pull<kObjective, kShares>(own, partner, closest, sums);
  }
}

template <Objective kObjective, bool kShares>
static int64_t pull_all(const Loss& loss, const RankedQuery query) {
  for (int32_t first = 0; first < query.size; first += kLanes) {
    store(query.odds + first, ranked_odds(loss, load<Floats>(query.scores + first)));
    if (!loss.divides_by_distance) store(query.scores + first, Floats{});
  }
  const float closest = least_distance(query.scores[query.size - 1]);
  const int32_t depth = lesser(loss.ranking_depth, query.size);
  int64_t strength = 0;
  for (int32_t first = 0; first < query.size; first += kLanes) {
    const Ints ranks = lane_numbers<Ints>() + first;
    const Ranked<Floats> own{
        load<Floats>(query.gains + first),     load<Floats>(query.scores + first),
        load<Floats>(query.odds + first),      convert<float>(ranks),
        load<Floats>(query.discounts + first), load<Floats>(query.shares + first)};
    Pulls<Floats> sums;
    pull_from<kObjective, kShares>(query, own, 0, depth, closest, sums);
    if (first < depth) {
      Pulls<Floats> all = sums;
      pull_from<kObjective, kShares>(query, own, depth, query.size, closest, all);
      const Ints is_top = ranks < depth;
      sums = {is_top ? all.gradient : sums.gradient, is_top ? all.hessian : sums.hessian,
              is_top ? all.strength : sums.strength};
    }
    store_pairs(query.pairs + first, sums.gradient, sums.hessian);
    for (int32_t i = 0; i < lesser(kLanes, query.size - first); ++i) {
      strength += strength_quanta(loss, sums.strength[i]);
    }
  }
  return strength;
}

static int64_t pull_query(const Loss& loss, const RankedQuery& query) {
  return with_pairs(loss.objective, loss.shares_out_pairs,
                    [&]<Objective kObjective, bool kShares>() {
                      return pull_all<kObjective, kShares>(loss, query);
                    });
}

}  // namespace hornbeam::cpu::simd
