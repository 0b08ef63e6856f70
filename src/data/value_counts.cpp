#include "data/value_counts.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace hornbeam {
namespace {

template <class Key>
constexpr int kKeyBits = 8 * sizeof(Key);
template <class Key>
constexpr Key kSign = Key{1} << (kKeyBits<Key> - 1);

// Keys order as their values do. Negating, rather than inverting, keeps trailing zero bits, which
// whole numbers have many of.
template <class Key, class T>
Key key_of(T value) {
  const auto bits = std::bit_cast<Key>(value);
  return (bits & kSign<Key>) != 0 ? Key{0} - bits : bits | kSign<Key>;
}

template <class T, class Key>
T value_of(Key key) {
  return std::bit_cast<T>((key & kSign<Key>) != 0 ? key ^ kSign<Key> : Key{0} - key);
}

// A radix sort over only the bits in which the keys differ. Returns where the result is.
template <int kDigitBits, class Key>
Key* sort_by_digits(Key* keys, Key* spare, size_t size) {
  constexpr Key kDigitMask = (Key{1} << kDigitBits) - 1;
  Key varying = 0;
  for (size_t i = 0; i < size; ++i) varying |= keys[i] ^ keys[0];
  while (varying != 0) {
    const int shift = std::countr_zero(varying);
    varying &= ~(kDigitMask << shift);
    std::array<uint32_t, kDigitMask + 1> starts{};
    for (size_t i = 0; i < size; ++i) ++starts[keys[i] >> shift & kDigitMask];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (size_t i = 0; i < size; ++i) spare[starts[keys[i] >> shift & kDigitMask]++] = keys[i];
    std::swap(keys, spare);
  }
  return keys;
}

template <class Key>
Key* sort_keys(Key* keys, Key* spare, size_t size) {
  if (size >= 2048) return sort_by_digits<11>(keys, spare, size);
  if (size >= 12 * sizeof(Key)) return sort_by_digits<8>(keys, spare, size);
  std::sort(keys, keys + size);
  return keys;
}

}  // namespace

size_t add_counts_over(const Cluster& cluster, std::span<ValueCounts> all) {
  struct Entry {
    int32_t index;
    int32_t count;
    double value;
  };
  std::vector<Entry> entries;
  for (int32_t index = 0; index < std::ssize(all); ++index) {
    const ValueCounts own = std::exchange(all[index], {});
    for (size_t i = 0; i < own.values.size(); ++i) {
      entries.push_back({index, own.counts[i], own.values[i]});
    }
  }
  const auto key = [](const Entry& entry) { return std::pair(entry.index, entry.value); };
  const auto join = [&](const std::vector<Entry>& first, const std::vector<Entry>& second) {
    std::vector<Entry> both(first.size() + second.size());
    std::ranges::merge(first, second, both.begin(), {}, key, key);
    size_t kept = 0;
    for (const Entry& entry : both) {
      if (kept > 0 && key(both[kept - 1]) == key(entry)) {
        both[kept - 1].count += entry.count;
      } else {
        both[kept++] = entry;
      }
    }
    both.resize(kept);
    return both;
  };
  entries = cluster.merge(std::move(entries), join);
  for (const Entry& entry : entries) {
    all[entry.index].values.push_back(entry.value);
    all[entry.index].counts.push_back(entry.count);
  }
  return entries.size();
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

template <class Key, class T>
ValueCounts& ValueCounter::count_as(std::span<const T> sample, std::vector<Key>& keys) {
  keys.resize(2 * sample.size());
  size_t size = 0;
  int32_t zeros = 0;  // Many columns are mostly zero, which need not be sorted.
  for (const T value : sample) {
    keys[size] = key_of<Key>(value);
    size += std::islessgreater(value, T{0}) ? 1 : 0;
    zeros += value == 0 ? 1 : 0;
  }
  const Key* sorted = sort_keys(keys.data(), keys.data() + sample.size(), size);
  result_.values.resize(size);
  result_.counts.resize(size);
  size_t distinct = 0;
  for (size_t first = 0, end = 0; first < size; first = end, ++distinct) {
    while (end < size && sorted[end] == sorted[first]) ++end;
    result_.values[distinct] = value_of<T>(sorted[first]);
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
