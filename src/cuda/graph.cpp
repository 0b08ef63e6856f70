#include "cuda/graph.h"

#include "cuda/device.h"

namespace hornbeam::cuda {
namespace {

// The default mode would forbid other threads to allocate while this one records.
constexpr cudaStreamCaptureMode kCaptureMode = cudaStreamCaptureModeThreadLocal;
constexpr const char* kRecording = "recording a graph";

struct DestroyGraph {
  void operator()(cudaGraph_t graph) const noexcept { cudaGraphDestroy(graph); }
};

}  // namespace

Graph::Graph(const std::function<void(Recording&)>& record) {
  Recording recording;
  std::unique_ptr<std::remove_pointer_t<cudaGraph_t>, DestroyGraph> graph;
  const auto end_capture = [&] {
    cudaGraph_t captured = nullptr;
    const cudaError_t status = cudaStreamEndCapture(recording.stream(), &captured);
    graph.reset(captured);
    return status;
  };
  check(cudaStreamBeginCapture(recording.stream(), kCaptureMode), kRecording);
  try {
    record(recording);
  } catch (...) {
    end_capture();
    throw;
  }
  check(end_capture(), kRecording);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph.get(), 0), "preparing a graph");
  executable_.reset(executable);
}

void Graph::launch(Stream& stream) const {
  check(cudaGraphLaunch(executable_.get(), stream.handle()), "launching a graph");
}

void Graph::Destroy::operator()(cudaGraphExec_t executable) const noexcept {
  if (!forked_from_cuda()) cudaGraphExecDestroy(executable);
}

void Recording::add_loop(
    const std::function<void(cudaStream_t, cudaGraphConditionalHandle)>& record_body) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* before = nullptr;
  const cudaGraphEdgeData* edges = nullptr;
  size_t count = 0;
  check(cudaStreamGetCaptureInfo(stream(), &status, nullptr, &graph, &before, &edges, &count),
        kRecording);

  cudaGraphConditionalHandle condition = 0;
  check(cudaGraphConditionalHandleCreate(&condition, graph, 1, cudaGraphCondAssignDefault),
        kRecording);
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeConditional;
  parameters.conditional.handle = condition;
  parameters.conditional.type = cudaGraphCondTypeWhile;
  parameters.conditional.size = 1;
  cudaGraphNode_t loop = nullptr;
  // Plain launches make only default edges.
  check(cudaGraphAddNode(&loop, graph, before, nullptr, count, &parameters), kRecording);
  check(cudaStreamUpdateCaptureDependencies(stream(), &loop, nullptr, 1,
                                            cudaStreamSetCaptureDependencies),
        kRecording);

  cudaGraph_t body = parameters.conditional.phGraph_out[0];  // The loop owns it.
  check(cudaStreamBeginCaptureToGraph(body_stream_.get(), body, nullptr, nullptr, 0, kCaptureMode),
        kRecording);
  try {
    record_body(body_stream_.get(), condition);
  } catch (...) {
    cudaStreamEndCapture(body_stream_.get(), &body);
    throw;
  }
  check(cudaStreamEndCapture(body_stream_.get(), &body), kRecording);
}

}  // namespace hornbeam::cuda
