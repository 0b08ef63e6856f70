#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

namespace hornbeam {

// Vector kernels may read this many bytes past the end of a Buffer.
inline constexpr size_t kBufferSlack = 256;

struct MemoryRelease {
  size_t bytes = 0;
  void operator()(void* memory) const noexcept;
};

// Uninitialised and aligned to a cache line. Large blocks ask for huge pages, because deep tree
// levels gather rows from all over them, and go back to the system when released.
std::unique_ptr<void, MemoryRelease> allocate_memory(size_t bytes);

// An array of fixed size whose elements start uninitialised.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(int64_t size)
      : memory_(allocate_memory(static_cast<size_t>(size) * sizeof(T) + kBufferSlack)),
        size_(size) {}

  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }
  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](int64_t index) { return data()[index]; }
  const T& operator[](int64_t index) const { return data()[index]; }
  std::span<T> span() { return {data(), static_cast<size_t>(size_)}; }
  std::span<const T> span() const { return {data(), static_cast<size_t>(size_)}; }

 private:
  std::unique_ptr<void, MemoryRelease> memory_;
  int64_t size_ = 0;
};

constexpr int64_t divide_up(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace hornbeam
