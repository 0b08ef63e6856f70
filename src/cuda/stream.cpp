#include "cuda/stream.h"

#include <chrono>
#include <thread>
#include <utility>

#include "cuda/device.h"

namespace hornbeam::cuda {
namespace {

// A nap costs a long wait little, but would be much of a short one.
constexpr std::chrono::milliseconds kSpinTime{10};
constexpr std::chrono::microseconds kNap{100};

}  // namespace

// Non-blocking, so that it neither waits for nor delays other libraries' default stream.
Stream::Stream() {
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
}

Stream::~Stream() {
  finish();
  if (!forked_from_cuda()) cudaStreamDestroy(stream_);
}

void Stream::finish() noexcept {
  if (std::exchange(busy_, false) && !forked_from_cuda()) cudaStreamSynchronize(stream_);
}

void Stream::wait(Workers& workers) {
  const auto naps_from = std::chrono::steady_clock::now() + kSpinTime;
  cudaError_t status = cudaSuccess;
  while ((status = cudaStreamQuery(stream_)) == cudaErrorNotReady) {
    workers.check_interrupt();
    if (std::chrono::steady_clock::now() < naps_from) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kNap);
    }
  }
  check(status, "running kernels");
  busy_ = false;
}

void Stream::wait() {
  check(cudaStreamSynchronize(stream_), "running kernels");
  busy_ = false;
}

void Stream::copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  if (bytes != 0) check(cudaMemcpyAsync(to, from, bytes, kind, handle()), "copying");
}

void Stream::zero_bytes(void* memory, size_t bytes) {
  if (bytes != 0) check(cudaMemsetAsync(memory, 0, bytes, handle()), "clearing memory");
}

}  // namespace hornbeam::cuda
