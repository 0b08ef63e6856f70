#pragma once

#include <array>

#include "base/buffer.h"

namespace hornbeam {

// Uninitialised, and on the stack if it fits.
template <class T, int64_t kMostOnStack>
class StackBuffer {
 public:
  explicit StackBuffer(int64_t size) {
    if (size > kMostOnStack) on_heap_ = Buffer<T>(size);
  }

  T* data() { return on_heap_.empty() ? on_stack_.data() : on_heap_.data(); }

 private:
  alignas(64) std::array<T, kMostOnStack> on_stack_;
  Buffer<T> on_heap_;
};

}  // namespace hornbeam
