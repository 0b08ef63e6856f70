// Stream capture, graphs and conditional nodes.
#include <functional>
#include <thread>

#include "harness.h"

namespace hornbeam::emulator {
namespace {

__global__ void double_value(int* value) { *value *= 2; }

__global__ void count_up_to(int* value, int limit, cudaGraphConditionalHandle handle) {
  cudaGraphSetConditional(handle, ++*value < limit);
}

struct Loop {
  int limit = 5;
  unsigned handle_flags = cudaGraphCondAssignDefault;
  unsigned first_value = 1;
  bool link_successor = true;
};

class Graphs : public EmulatorTest {
 protected:
  void SetUp() override {
    EmulatorTest::SetUp();
    value_ = zeros(1);
    stream_ = new_stream();
    other_ = new_stream();
  }

  void begin(cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal) {
    EXPECT_CUDA(cudaStreamBeginCapture(stream_, mode));
  }

  // Ends the capture, and runs the graph after destroying all that it no longer needs.
  cudaError_t end_and_run(int times = 1) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    if (const cudaError_t error = cudaStreamEndCapture(stream_, &graph)) return error;
    EXPECT_CUDA(cudaGraphInstantiate(&executable, graph, 0));
    EXPECT_CUDA(cudaGraphDestroy(graph));
    for (int time = 0; time < times; ++time) EXPECT_CUDA(cudaGraphLaunch(executable, stream_));
    EXPECT_CUDA(cudaGraphExecDestroy(executable));
    return cudaStreamSynchronize(stream_);
  }

  // Captures: value = 0; while (...) ++value; value *= 2.
  void capture_loop(const Loop& loop) {
    begin();
    EXPECT_CUDA(cudaMemsetAsync(value_, 0, sizeof(int), stream_));
    cudaStreamCaptureStatus status;
    cudaGraph_t graph = nullptr;
    const cudaGraphNode_t* before = nullptr;
    std::size_t count = 0;
    EXPECT_CUDA(
        cudaStreamGetCaptureInfo(stream_, &status, nullptr, &graph, &before, nullptr, &count));
    cudaGraphConditionalHandle handle;
    EXPECT_CUDA(
        cudaGraphConditionalHandleCreate(&handle, graph, loop.first_value, loop.handle_flags));
    cudaGraphNodeParams parameters = {};
    parameters.type = cudaGraphNodeTypeConditional;
    parameters.conditional.handle = handle;
    parameters.conditional.type = cudaGraphCondTypeWhile;
    parameters.conditional.size = 1;
    cudaGraphNode_t node = nullptr;
    EXPECT_CUDA(cudaGraphAddNode(&node, graph, before, nullptr, count, &parameters));
    if (loop.link_successor) {
      EXPECT_CUDA(cudaStreamUpdateCaptureDependencies(stream_, &node, nullptr, 1,
                                                      cudaStreamSetCaptureDependencies));
    }
    EXPECT_CUDA(cudaStreamBeginCaptureToGraph(other_, parameters.conditional.phGraph_out[0],
                                              nullptr, nullptr, 0,
                                              cudaStreamCaptureModeThreadLocal));
    EXPECT_CUDA(launch({.stream = other_}, count_up_to, value_, loop.limit, handle));
    EXPECT_CUDA(cudaStreamEndCapture(other_, nullptr));
    EXPECT_CUDA(launch({.stream = stream_}, double_value, value_));
  }

  int* value_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaStream_t other_ = nullptr;
};

TEST_F(Graphs, ReplayCapturedWorkAndCountEachNode) {
  int* host = pinned(0);
  reset_counters();
  begin();
  EXPECT_CUDA(launch({.stream = stream_}, add_to<int>, value_, 1));
  EXPECT_CUDA(launch({.stream = stream_}, double_value, value_));
  EXPECT_CUDA(cudaMemcpyAsync(host, value_, sizeof(int), cudaMemcpyDeviceToHost, stream_));
  EXPECT_CUDA(end_and_run(3));
  EXPECT_EQ(*host, 14);
  EXPECT_EQ(counters().launches, 9u);
  EXPECT_EQ(counters().graph_launches, 3u);
  EXPECT_EQ(counters().host_waits, 1u);
}

__global__ void add_to_value(int* value, char amount) { *value += amount; }

TEST_F(Graphs, AKernelNodeCopiesItsArguments) {
  int blocks = 0;
  EXPECT_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add_to_value, 1, 0));
  char amount = 3;
  void* arguments[] = {&value_, &amount};
  const cudaKernelNodeParams kernel{
      reinterpret_cast<void*>(add_to_value), dim3(1), dim3(1), 0, arguments, nullptr};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t nodes[2] = {};
  EXPECT_CUDA(cudaGraphCreate(&graph, 0));
  EXPECT_CUDA(cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &kernel));
  amount = 4;
  EXPECT_CUDA(cudaGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &kernel));
  cudaGraphExec_t executable = nullptr;
  EXPECT_CUDA(cudaGraphInstantiate(&executable, graph, 0));
  EXPECT_CUDA(cudaGraphDestroy(graph));
  EXPECT_CUDA(cudaGraphLaunch(executable, stream_));
  EXPECT_CUDA(cudaGraphExecDestroy(executable));
  EXPECT_CUDA(cudaStreamSynchronize(stream_));
  EXPECT_EQ(value_at(value_), 7);
}

TEST_F(Graphs, AWhileNodeRestartsFromItsDefault) {
  capture_loop({});
  reset_counters();
  EXPECT_CUDA(end_and_run(2));
  EXPECT_EQ(counters().launches, 2u * (1 + 1 + 5 + 1));
  EXPECT_EQ(value_at(value_), 10);
  capture_loop({.first_value = 0});
  EXPECT_CUDA(end_and_run());
  EXPECT_EQ(value_at(value_), 0);
}

TEST_F(Graphs, AMissingEdgeRunsNodesOutOfOrder) {
  capture_loop({.link_successor = false});
  EXPECT_CUDA(end_and_run());
  EXPECT_EQ(value_at(value_), 5);
}

TEST_F(Graphs, BadConditionsFail) {
  capture_loop({.handle_flags = 0});
  expect_violation(end_and_run(), cudaErrorLaunchFailure, "never set");
  capture_loop({.limit = 1 << 30});
  expect_violation(end_and_run(), cudaErrorLaunchTimeout, "does not end");
  expect_violation(run({}, count_up_to, value_, 1, cudaGraphConditionalHandle{1}),
                   cudaErrorIllegalAddress, "outside the handle's graph");
}

TEST_F(Graphs, ForbiddenCallsSpoilTheCapture) {
  int pageable = 0;
  void* memory = nullptr;
  const std::function<cudaError_t()> calls[] = {
      [&] { return cudaStreamSynchronize(stream_); },
      [&] { return cudaStreamQuery(stream_); },
      [&] { return cudaDeviceSynchronize(); },
      [&] { return cudaMalloc(&memory, 4); },
      [&] { return cudaMallocHost(&memory, 4); },
      [&] { return cudaFree(value_); },
      [&] { return cudaMemcpy(&pageable, value_, 4, cudaMemcpyDeviceToHost); },
      [&] { return cudaMemcpyAsync(value_, &pageable, 4, cudaMemcpyHostToDevice, stream_); },
  };
  for (const auto& call : calls) {
    begin();
    const cudaError_t result = call();
    EXPECT_EQ(end_and_run(), cudaErrorStreamCaptureInvalidated);
    expect_violation(result, cudaErrorStreamCaptureUnsupported, "forbidden during stream capture");
  }
}

TEST_F(Graphs, TheDefaultStreamCannotTakePart) {
  expect_violation(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal),
                   cudaErrorStreamCaptureUnsupported, "default stream");
  EXPECT_CUDA(cudaStreamBeginCapture(new_stream(cudaStreamDefault), cudaStreamCaptureModeGlobal));
  expect_violation(launch({}, double_value, value_), cudaErrorStreamCaptureImplicit,
                   "default stream");
}

TEST_F(Graphs, OnlyAGlobalCaptureRestrictsOtherThreads) {
  const auto free_elsewhere = [] {
    cudaError_t result = cudaErrorUnknown;
    std::thread([&] { result = cudaFree(nullptr); }).join();
    return result;
  };
  begin(cudaStreamCaptureModeThreadLocal);
  EXPECT_CUDA(free_elsewhere());
  EXPECT_CUDA(end_and_run());
  begin(cudaStreamCaptureModeGlobal);
  expect_violation(free_elsewhere(), cudaErrorStreamCaptureUnsupported, "forbidden");
}

TEST_F(Graphs, AForkMustBeJoined) {
  cudaEvent_t event = nullptr;
  EXPECT_CUDA(cudaEventCreate(&event));
  const auto fork_and_run = [&](bool join) {
    begin();
    EXPECT_CUDA(cudaEventRecord(event, stream_));
    EXPECT_CUDA(cudaStreamWaitEvent(other_, event));
    EXPECT_CUDA(launch({.stream = other_}, add_to<int>, value_, 3));
    EXPECT_CUDA(cudaEventRecord(event, other_));
    if (join) cudaStreamWaitEvent(stream_, event);
    EXPECT_CUDA(launch({.stream = stream_}, double_value, value_));
    return end_and_run();
  };
  EXPECT_CUDA(fork_and_run(true));
  EXPECT_EQ(value_at(value_), 6);
  expect_violation(fork_and_run(false), cudaErrorStreamCaptureUnjoined, "never joined");
  expect_violation(cudaEventSynchronize(event), cudaErrorCapturedEvent, "recorded in a capture");
  EXPECT_CUDA(cudaEventDestroy(event));
}

}  // namespace
}  // namespace hornbeam::emulator
