// Weighted means and quantiles, which do not depend on how the rows are divided.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/row_vector.h"
#include "train/row_sums.h"
#include "train/units.h"
#include "train/weights.h"

namespace hornbeam {

template <class Value>
double weighted_mean(size_t rows, const Weights& weights, Workers& workers, Value value) {
  const auto term = [&](int64_t row) { return value(row) * weights[row]; };
  const double largest =
      largest_of(rows, workers, [&](int64_t row) { return std::abs(term(row)); });
  return sum_of(rows, unit_above(largest), workers, term).divided_by(weights.total);
}

inline double weighted_mean(std::span<const double> values, const Weights& weights,
                            Workers& workers) {
  return weighted_mean(values.size(), weights, workers, [&](int64_t row) { return values[row]; });
}

struct Weighed {
  double value;
  int64_t weight;
};

template <class Value>
RowVector<Weighed> weigh(int64_t rows, const Weights& weights, Value value) {
  RowVector<Weighed> items;
  items.reserve(rows);
  for (int64_t row = 0; row < rows; ++row) {
    const auto quanta = static_cast<int64_t>(weights[row] * 0x1p32);
    if (quanta > 0) items.push_back({value(row), quanta});
  }
  return items;
}

inline int64_t weight_of(std::span<const Weighed> items) {
  int64_t sum = 0;
  for (const Weighed& item : items) sum += item.weight;
  return sum;
}

// The least value at which the weight of all members' items reaches `wanted`. It reorders them.
double value_reaching(std::span<Weighed> items, int64_t wanted, const Cluster& cluster);

inline double weighted_quantile(std::span<Weighed> items, double level, const Cluster& cluster) {
  const auto total = static_cast<double>(cluster.sum(weight_of(items)));
  return value_reaching(items, static_cast<int64_t>(level * total), cluster);
}

}  // namespace hornbeam
