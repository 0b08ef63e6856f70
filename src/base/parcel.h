// Lists of any lengths, as one message between members of a cluster.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "base/cluster.h"

namespace hornbeam {

using Parcel = std::vector<std::byte>;

template <class T>
void pack(const T& value, Parcel& parcel) {
  static_assert(std::is_trivially_copyable_v<T>);
  const auto bytes = std::as_bytes(std::span(&value, 1));
  parcel.insert(parcel.end(), bytes.begin(), bytes.end());
}

template <class T>
void pack(const std::vector<T>& list, Parcel& parcel) {
  pack(list.size(), parcel);
  const auto bytes = std::as_bytes(std::span(list));
  parcel.insert(parcel.end(), bytes.begin(), bytes.end());
}

// Takes things out in the order in which they were packed.
class Unpacker {
 public:
  explicit Unpacker(const Parcel& parcel) : rest_(parcel) {}

  bool is_empty() const { return rest_.empty(); }

  template <class T>
  void take(T& value) {
    std::ranges::copy(next(1, sizeof value), std::as_writable_bytes(std::span(&value, 1)).begin());
  }

  template <class T>
  void take(std::vector<T>& list) {
    size_t size = 0;
    take(size);
    const std::span<const std::byte> bytes = next(size, sizeof(T));
    list.resize(size);
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(list)).begin());
  }

 private:
  std::span<const std::byte> next(size_t count, size_t bytes_each) {
    Cluster::check_sizes_agree(std::min(count, rest_.size() / bytes_each), count);
    const std::span<const std::byte> taken = rest_.first(count * bytes_each);
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  std::span<const std::byte> rest_;
};

}  // namespace hornbeam
