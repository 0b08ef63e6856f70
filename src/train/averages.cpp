#include "train/averages.h"

#include "base/selection.h"
#include "math/order_key.h"

namespace hornbeam {

double value_reaching(std::span<Weighed> items, int64_t wanted, const Cluster& cluster) {
  const auto goal = [&](size_t, uint64_t) { return std::max<int64_t>(wanted, 1); };
  const auto weigh = [&](std::span<const uint64_t> keys, int shift, std::span<int64_t> weights) {
    size_t kept = 0;
    for (Weighed& item : items) {
      const uint64_t key = order_key(item.value);
      const size_t agrees = agree_above(key, keys[0], shift) ? 1 : 0;
      weights[digit_at(key, shift)] += item.weight * static_cast<int64_t>(agrees);
      std::swap(item, items[kept]);
      kept += agrees;
    }
    items = items.first(kept);
  };
  return value_of_key<double>(select_keys(1, 64, cluster, goal, weigh)[0]);
}

}  // namespace hornbeam
