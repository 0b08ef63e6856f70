// Streams run late, so each missing synchronisation leaves a stale value.
#include <thread>

#include "harness.h"

namespace hornbeam::emulator {
namespace {

class Streams : public EmulatorTest {
 protected:
  void SetUp() override {
    EmulatorTest::SetUp();
    value_ = zeros(1);
    host_ = pinned(-1);
    stream_ = new_stream();
    EXPECT_CUDA(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
    reset_counters();
  }

  void TearDown() override {
    cudaEventDestroy(event_);
    EmulatorTest::TearDown();
  }

  void add(int amount, cudaStream_t stream) {
    EXPECT_CUDA(launch({.stream = stream}, add_to<int>, value_, amount));
  }

  void fetch(cudaStream_t stream) {
    EXPECT_CUDA(cudaMemcpyAsync(host_, value_, sizeof(int), cudaMemcpyDeviceToHost, stream));
  }

  int fetch_and_wait(cudaStream_t stream) {
    fetch(stream);
    EXPECT_CUDA(cudaStreamSynchronize(stream));
    return *host_;
  }

  int* value_ = nullptr;
  int* host_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
};

TEST_F(Streams, ResultsArriveOnlyAfterSynchronising) {
  add(5, stream_);
  fetch(stream_);
  EXPECT_EQ(*host_, -1);
  EXPECT_CUDA(cudaStreamSynchronize(stream_));
  EXPECT_EQ(*host_, 5);
}

TEST_F(Streams, AnEventRunsItsStreamNoFurtherThanItself) {
  fetch(stream_);
  EXPECT_CUDA(cudaEventRecord(event_, stream_));
  add(5, stream_);
  fetch(stream_);
  EXPECT_CUDA(cudaEventSynchronize(event_));
  EXPECT_EQ(*host_, 0);
}

TEST_F(Streams, AnotherStreamMustWaitForAnEvent) {
  const cudaStream_t other = new_stream();
  add(5, stream_);
  EXPECT_CUDA(cudaEventRecord(event_, stream_));
  EXPECT_EQ(fetch_and_wait(other), 0);
  EXPECT_CUDA(cudaStreamWaitEvent(other, event_));
  EXPECT_EQ(fetch_and_wait(other), 5);
}

TEST_F(Streams, OnlyBlockingStreamsFollowTheDefaultStream) {
  const cudaStream_t blocking = new_stream(cudaStreamDefault);
  const int seven = 7;
  EXPECT_CUDA(cudaMemcpy(value_, &seven, sizeof(int), cudaMemcpyHostToDevice));
  EXPECT_EQ(fetch_and_wait(stream_), 0);
  EXPECT_EQ(fetch_and_wait(blocking), 7);
  add(1, blocking);
  add(10, stream_);
  EXPECT_EQ(value_at(value_), 8);
}

TEST_F(Streams, APinnedSourceIsReadLateAndAPageableOneAtOnce) {
  int pageable = 1;
  for (int* source : {&pageable, pinned(1)}) {
    EXPECT_CUDA(cudaMemcpyAsync(value_, source, sizeof(int), cudaMemcpyHostToDevice, stream_));
    *source = 2;
    EXPECT_EQ(fetch_and_wait(stream_), source == &pageable ? 1 : 2);
  }
}

TEST_F(Streams, StreamOrderedMemoryLivesBetweenItsTwoCalls) {
  int* memory = nullptr;
  const cudaStream_t other = new_stream();
  EXPECT_CUDA(cudaMallocAsync(&memory, sizeof(int), stream_));
  EXPECT_CUDA(cudaMemsetAsync(memory, 0, sizeof(int), other));
  expect_violation(cudaStreamSynchronize(other), cudaErrorIllegalAddress, "not yet allocated");

  EXPECT_CUDA(cudaMemsetAsync(memory, 0, sizeof(int), stream_));
  EXPECT_CUDA(cudaFreeAsync(memory, stream_));
  EXPECT_CUDA(cudaMemsetAsync(memory, 0, sizeof(int), other));
  EXPECT_CUDA(cudaStreamSynchronize(stream_));
  expect_violation(cudaStreamSynchronize(other), cudaErrorIllegalAddress, "freed");
}

TEST_F(Streams, ARunOfPollsIsOneWait) {
  add(1, stream_);
  EXPECT_CUDA(cudaEventRecord(event_, stream_));
  EXPECT_EQ(cudaEventQuery(event_), cudaErrorNotReady);
  EXPECT_CUDA(cudaEventQuery(event_));
  add(1, stream_);
  EXPECT_EQ(cudaStreamQuery(stream_), cudaErrorNotReady);
  EXPECT_CUDA(cudaStreamQuery(stream_));
  EXPECT_CUDA(cudaGetLastError());
  EXPECT_EQ(counters().host_waits, 2u);
  EXPECT_EQ(counters().kernel_launches, 2u);
}

TEST_F(Streams, WorkAndBytesAreCounted) {
  const std::uint64_t live = counters().live_device_bytes;
  char* bytes = nullptr;
  char pageable[100] = {};
  EXPECT_CUDA(cudaMalloc(&bytes, 100));
  EXPECT_CUDA(cudaMemcpyAsync(bytes, pageable, 100, cudaMemcpyHostToDevice, stream_));
  EXPECT_CUDA(cudaMemsetAsync(bytes, 0, 100, stream_));
  add(1, stream_);
  fetch(stream_);
  EXPECT_EQ(counters().host_waits, 0u);
  EXPECT_CUDA(cudaMemcpyAsync(pageable, bytes, 10, cudaMemcpyDeviceToHost, stream_));
  EXPECT_EQ(counters().host_waits, 1u);
  EXPECT_CUDA(cudaFree(bytes));
  const Counters totals = counters();
  EXPECT_EQ(totals.host_waits, 2u);
  EXPECT_EQ(totals.launches, 5u);
  EXPECT_EQ(totals.kernel_launches, 1u);
  EXPECT_EQ(totals.bytes_to_device, 100u);
  EXPECT_EQ(totals.bytes_to_host, 14u);
  EXPECT_EQ(totals.live_device_bytes, live);
  EXPECT_EQ(totals.peak_device_bytes, live + 100);
}

TEST_F(Streams, ADestroyedStreamIsRefused) {
  cudaStream_t stream = nullptr;
  EXPECT_CUDA(cudaStreamCreate(&stream));
  add(3, stream);
  EXPECT_CUDA(cudaStreamDestroy(stream));
  EXPECT_EQ(value_at(value_), 3);
  expect_violation(cudaStreamSynchronize(stream), cudaErrorInvalidResourceHandle, "destroyed");
}

TEST_F(Streams, HostThreadsShareTheDevice) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  int* totals = zeros(4);
  for (int index = 0; index < 4; ++index) {
    threads.emplace_back([total = totals + index, index] {
      for (int round = 0; round < 200; ++round) {
        EXPECT_CUDA(launch({.stream = cudaStreamPerThread}, add_to<int>, total, index));
        EXPECT_CUDA(cudaStreamSynchronize(cudaStreamPerThread));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(download(totals, 4), (std::vector<int>{0, 200, 400, 600}));
}

}  // namespace
}  // namespace hornbeam::emulator
