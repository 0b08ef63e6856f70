#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

#include "base/workers.h"
#include "cuda/memory.h"

namespace hornbeam::cuda {

// A queue of work on the current card. Its destructor waits for unfinished work, so declare it
// after the memory that the work uses.
class Stream {
 public:
  Stream();
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // For queueing work before the next wait.
  cudaStream_t handle() {
    busy_ = true;
    return stream_;
  }

  // Both arrays must last until the next wait.
  template <class T>
  void upload(T* to, const T* from, int64_t count) {
    copy(to, from, static_cast<size_t>(count) * sizeof(T), cudaMemcpyHostToDevice);
  }

  // For arrays that take long enough to need checks for an interrupt.
  template <class T>
  void upload(T* to, const T* from, int64_t count, int64_t bytes_at_once, Workers& workers) {
    const int64_t step = divide_up(bytes_at_once, sizeof(T));
    for (int64_t done = 0; done < count; done += step) {
      workers.check_interrupt();
      upload(to + done, from + done, std::min(step, count - done));
    }
  }

  // The bytes are there after the next wait. Only a copy to pinned memory is sure not to block.
  template <class T>
  void download(T* to, const T* from, int64_t count) {
    copy(to, from, static_cast<size_t>(count) * sizeof(T), cudaMemcpyDeviceToHost);
  }

  template <class T>
  void zero(T* memory, int64_t count) {
    zero_bytes(memory, static_cast<size_t>(count) * sizeof(T));
  }

  // Returns when the queued work is done. An interrupt throws, and leaves the work queued.
  void wait(Workers& workers);

  // For work that is known to be short.
  void wait();

  // Before memory that queued work may use is freed. It ignores failures.
  void finish() noexcept;

 private:
  void copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
  void zero_bytes(void* memory, size_t bytes);

  cudaStream_t stream_ = nullptr;
  bool busy_ = false;
};

}  // namespace hornbeam::cuda
