#pragma once

#include <vector>

#include "base/scratch.h"

namespace hornbeam {

template <class T>
struct SettledAllocator {
  using value_type = T;

  SettledAllocator() = default;
  template <class Other>
  explicit SettledAllocator(const SettledAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) {
    return static_cast<T*>(allocate_settled(count * sizeof(T)).release());
  }
  void deallocate(T* values, size_t count) { MemoryRelease{count * sizeof(T)}(values); }
  bool operator==(const SettledAllocator&) const = default;
};

// A value for each of a set's rows, which is seldom rewritten. It goes to a file as the bins do.
template <class T>
using RowVector = std::vector<T, SettledAllocator<T>>;

}  // namespace hornbeam
