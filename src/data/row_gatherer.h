#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "base/cluster.h"
#include "data/row_numbers.h"

namespace hornbeam {

// Gives every member of a cluster some values of all of a set's rows, in the set's order.
class RowGatherer {
 public:
  RowGatherer(int64_t own_rows, RowNumbers numbers, const Cluster& cluster) : own_rows_(own_rows) {
    std::vector<uint32_t> all(own_rows);
    for (int64_t row = 0; row < own_rows; ++row) all[row] = numbers[row];
    all = cluster.gather(std::move(all));
    order_.resize(all.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](uint32_t place) { return all[place]; });
  }

  int64_t rows() const { return std::ssize(order_); }

  // By column, then by row. Nothing if no member has any values.
  template <class T>
  std::vector<T> gather(std::span<const T> values, int64_t columns, const Cluster& cluster) const {
    std::vector<T> ordered;
    for (int64_t column = 0; column < columns; ++column) {
      const auto own = values.empty() ? values : values.subspan(column * own_rows_, own_rows_);
      const std::vector<T> all = cluster.gather(std::vector<T>(own.begin(), own.end()));
      if (all.size() != order_.size()) return {};
      ordered.reserve(columns * rows());
      for (const uint32_t place : order_) ordered.push_back(all[place]);
    }
    return ordered;
  }

 private:
  int64_t own_rows_;
  std::vector<uint32_t> order_;  // Of the places in which rows arrive.
};

}  // namespace hornbeam
