#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/parcel.h"

namespace hornbeam {

// Distinct values in ascending order, and how often each was seen. Zero has one sign.
struct ValueCounts {
  std::vector<double> values;
  std::vector<int32_t> counts;

  void add(const ValueCounts& other);
  void add_zeros(int32_t zeros);

  void pack_into(Parcel& parcel) const;
  static ValueCounts taken_from(Unpacker& parcel);
};

// Counts a sample by sorting it, and keeps its working memory for the next. NaN is left out.
class ValueCounter {
 public:
  ValueCounts& count(std::span<const float> sample);
  ValueCounts& count(std::span<const double> sample);

 private:
  template <class Key, class T>
  ValueCounts& count_as(std::span<const T> sample, std::vector<Key>& keys);

  std::vector<uint32_t> short_keys_;
  std::vector<uint64_t> long_keys_;
  ValueCounts result_;
};

}  // namespace hornbeam
