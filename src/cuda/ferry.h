#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "cuda/stream.h"

namespace hornbeam::cuda {

// Queues copies between a card and any host memory through one pinned block, so that none blocks.
// It waits of its own accord only when the block must grow.
class Ferry {
 public:
  explicit Ferry(Stream& stream) : stream_(stream) {}
  ~Ferry() { stream_.finish(); }
  Ferry(const Ferry&) = delete;
  Ferry& operator=(const Ferry&) = delete;

  // The values may change as soon as it returns.
  template <class T>
  void send(T* to, const T* values, int64_t count = 1) {
    T* staged = reserve<T>(count);
    std::copy_n(values, count, staged);
    stream_.upload(to, staged, count);
  }

  // The next wait calls deliver(values), unless it throws.
  template <class T, class Deliver>
  void fetch(const T* from, int64_t count, Deliver deliver) {
    T* staged = reserve<T>(count);
    stream_.download(staged, from, count);
    deliveries_.emplace_back([=] { deliver(std::span<const T>(staged, count)); });
  }

  // Waits for it, and for all before it.
  template <class T>
  T read(const T* from, Workers& workers) {
    T value{};
    fetch(from, 1, [&](std::span<const T> values) { value = values[0]; });
    wait(workers);
    return value;
  }

  void wait(Workers& workers);
  // For work that is known to be short.
  void wait();

 private:
  template <class T>
  T* reserve(int64_t count) {
    return reinterpret_cast<T*>(reserve_bytes(count * static_cast<int64_t>(sizeof(T))));
  }

  std::byte* reserve_bytes(int64_t bytes);
  void deliver_after(const std::function<void()>& wait);

  Stream& stream_;
  PinnedArray<std::byte> block_;
  int64_t used_ = 0;
  std::vector<std::function<void()>> deliveries_;
};

}  // namespace hornbeam::cuda
