#include "data/value_counts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/radix_sort.h"
#include "math/order_key.h"

namespace hornbeam {

void ValueCounts::add(const ValueCounts& other) {
  ValueCounts both;
  both.values.resize(values.size() + other.values.size());
  both.counts.resize(both.values.size());
  size_t own = 0;
  size_t theirs = 0;
  size_t kept = 0;
  for (; own < values.size() && theirs < other.values.size(); ++kept) {
    const int takes_own = values[own] <= other.values[theirs] ? 1 : 0;
    const int takes_theirs = other.values[theirs] <= values[own] ? 1 : 0;
    both.values[kept] = std::min(values[own], other.values[theirs]);
    both.counts[kept] = takes_own * counts[own] + takes_theirs * other.counts[theirs];
    own += takes_own;
    theirs += takes_theirs;
  }
  both.values.resize(kept);
  both.counts.resize(kept);
  const auto append = [&](const ValueCounts& rest, int64_t first) {
    both.values.insert(both.values.end(), rest.values.begin() + first, rest.values.end());
    both.counts.insert(both.counts.end(), rest.counts.begin() + first, rest.counts.end());
  };
  append(*this, static_cast<int64_t>(own));
  append(other, static_cast<int64_t>(theirs));
  *this = std::move(both);
}

void ValueCounts::add_zeros(int32_t zeros) {
  if (zeros == 0) return;
  const int64_t place = std::ranges::lower_bound(values, 0.0) - values.begin();
  if (place == std::ssize(values) || values[place] != 0) {
    values.insert(values.begin() + place, 0);
    counts.insert(counts.begin() + place, 0);
  }
  counts[place] += zeros;
}

void ValueCounts::pack_into(Parcel& parcel) const {
  pack(values, parcel);
  pack(counts, parcel);
}

ValueCounts ValueCounts::taken_from(Unpacker& parcel) {
  ValueCounts taken;
  parcel.take(taken.values);
  parcel.take(taken.counts);
  return taken;
}

template <class Key, class T>
ValueCounts& ValueCounter::count_as(std::span<const T> sample, std::vector<Key>& keys) {
  keys.resize(2 * sample.size());
  size_t size = 0;
  int32_t zeros = 0;  // Many columns are mostly zero, which need not be sorted.
  for (const T value : sample) {
    keys[size] = order_key(value);
    size += std::islessgreater(value, T{0}) ? 1 : 0;
    zeros += value == 0 ? 1 : 0;
  }
  const std::span<const Key> sorted = radix_sort(keys.data(), size);
  result_.values.resize(size);
  result_.counts.resize(size);
  size_t distinct = 0;
  for (size_t first = 0, end = 0; first < size; first = end, ++distinct) {
    while (end < size && sorted[end] == sorted[first]) ++end;
    result_.values[distinct] = value_of_key<T>(sorted[first]);
    result_.counts[distinct] = static_cast<int32_t>(end - first);
  }
  result_.values.resize(distinct);
  result_.counts.resize(distinct);
  result_.add_zeros(zeros);
  return result_;
}

ValueCounts& ValueCounter::count(std::span<const float> sample) {
  return count_as(sample, short_keys_);
}

ValueCounts& ValueCounter::count(std::span<const double> sample) {
  return count_as(sample, long_keys_);
}

}  // namespace hornbeam
