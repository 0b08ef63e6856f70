#include "capture.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "graph.h"

namespace hornbeam::emulator {
namespace {

constexpr const char* kForbidden = "the call is forbidden during stream capture";

std::vector<std::shared_ptr<Capture>>& active_captures() {
  static auto* const captures = new std::vector<std::shared_ptr<Capture>>;
  return *captures;
}

Capture& healthy_capture(Stream& stream) {
  require(stream.capture != nullptr, cudaErrorIllegalState, "the stream is not capturing");
  require(!stream.capture->is_spoiled, cudaErrorStreamCaptureInvalidated, "");
  return *stream.capture;
}

void add_dependencies(Stream& stream, std::span<const cudaGraphNode_t> nodes) {
  for (const cudaGraphNode_t node : nodes) {
    if (std::ranges::count(stream.capture_dependencies, node) == 0) {
      stream.capture_dependencies.push_back(node);
    }
  }
}

// With a null `graph`, captures into a new one.
void begin_capture(Stream& stream, cudaGraph_t graph, cudaStreamCaptureMode mode) {
  require(!stream.is_legacy, cudaErrorStreamCaptureUnsupported,
          "the default stream cannot be captured");
  require(stream.capture == nullptr, cudaErrorIllegalState, "the stream is already capturing");
  static unsigned long long serial_number = 0;
  const bool owns_graph = graph == nullptr;
  stream.capture = std::make_shared<Capture>(Capture{++serial_number,
                                                     owns_graph ? new CUgraph_st : graph,
                                                     owns_graph,
                                                     mode,
                                                     std::this_thread::get_id(),
                                                     {stream.shared_from_this()}});
  active_captures().push_back(stream.capture);
}

// Takes its own reference, since it clears the streams' ones.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void close_capture(std::shared_ptr<Capture> capture) {
  for (const auto& stream : std::exchange(capture->streams, {})) {
    stream->capture = nullptr;
    stream->capture_dependencies.clear();
  }
  std::erase(active_captures(), capture);
}

bool are_forks_joined(const Capture& capture) {
  std::set<cudaGraphNode_t> joined;
  std::vector<cudaGraphNode_t> pending = capture.streams.front()->capture_dependencies;
  while (!pending.empty()) {
    const cudaGraphNode_t node = pending.back();
    pending.pop_back();
    if (!joined.insert(node).second) continue;
    pending.insert(pending.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return std::ranges::all_of(stream->capture_dependencies,
                               [&](cudaGraphNode_t node) { return joined.contains(node); });
  });
}

cudaGraph_t end_capture(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capture;
  require(capture != nullptr, cudaErrorIllegalState, "the stream is not capturing");
  require(capture->streams.front().get() == &stream, cudaErrorStreamCaptureUnmatched,
          "the capture began in another stream");
  require(capture->mode == cudaStreamCaptureModeRelaxed ||
              capture->thread == std::this_thread::get_id(),
          cudaErrorStreamCaptureWrongThread, "the capture began in another thread");
  if (capture->is_spoiled || !are_forks_joined(*capture)) {
    abandon_capture(stream);
    require(!capture->is_spoiled, cudaErrorStreamCaptureInvalidated, "");
    throw CallError{cudaErrorStreamCaptureUnjoined, "a forked stream was never joined"};
  }
  close_capture(capture);
  return capture->graph;
}

}  // namespace

void capture_work(Stream& stream, Work work) {
  CUgraphNode_st& node = healthy_capture(stream).graph->add_node(stream.capture_dependencies);
  node.work = std::move(work);
  stream.capture_dependencies = {&node};
}

void join_capture(Stream& stream, const std::shared_ptr<Capture>& capture,
                  const std::vector<cudaGraphNode_t>& nodes) {
  require(!capture->streams.empty(), cudaErrorCapturedEvent,
          "the event was last recorded in a capture that has ended");
  if (stream.is_legacy) {
    spoil(*capture, cudaErrorStreamCaptureImplicit, "the default stream cannot join a capture");
  }
  if (stream.capture == nullptr) {
    stream.capture = capture;
    capture->streams.push_back(stream.shared_from_this());
  } else if (stream.capture != capture) {
    spoil(*stream.capture, cudaErrorStreamCaptureMerge, "the event belongs to another capture");
  }
  add_dependencies(stream, nodes);
}

void spoil(Capture& capture, cudaError_t error, const char* misuse) {
  capture.is_spoiled = true;
  throw CallError{error, misuse};
}

void forbid_if_capturing(Stream& stream) {
  if (stream.capture != nullptr) {
    spoil(*stream.capture, cudaErrorStreamCaptureUnsupported, kForbidden);
  }
}

void forbid_unsafe_call_during_capture() {
  for (const auto& capture : active_captures()) {
    if (capture->mode == cudaStreamCaptureModeGlobal ||
        (capture->mode == cudaStreamCaptureModeThreadLocal &&
         capture->thread == std::this_thread::get_id())) {
      spoil(*capture, cudaErrorStreamCaptureUnsupported, kForbidden);
    }
  }
}

void forbid_during_any_capture(int device) {
  for (const auto& capture : active_captures()) {
    if (capture->streams.front()->device == device) {
      spoil(*capture, cudaErrorStreamCaptureUnsupported, kForbidden);
    }
  }
}

bool is_being_captured(cudaGraph_t graph) {
  return std::ranges::any_of(active_captures(),
                             [&](const auto& capture) { return capture->graph->is_within(graph); });
}

void abandon_capture(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capture;
  close_capture(capture);
  if (!capture->owns_graph) return;
  // Captures into the bodies of its conditional nodes would otherwise outlive their graphs.
  for (const auto& inner : std::vector(active_captures())) {
    if (inner->graph->is_within(capture->graph)) close_capture(inner);
  }
  delete capture->graph;
}

void abandon_captures() {
  while (!active_captures().empty()) abandon_capture(*active_captures().back()->streams.front());
}

}  // namespace hornbeam::emulator

using namespace hornbeam::emulator;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api_call(__func__, CallKind::kWork,
                  [&] { begin_capture(find_stream(stream), nullptr, mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t graph,
                                          const cudaGraphNode_t* dependencies,
                                          const cudaGraphEdgeData*, std::size_t count,
                                          cudaStreamCaptureMode mode) {
  return api_call(__func__, CallKind::kWork, [&] {
    Stream& stream = find_stream(handle);
    find_graph(graph).require_own_nodes({dependencies, count});
    begin_capture(stream, graph, mode);
    add_dependencies(stream, {dependencies, count});
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api_call(__func__, CallKind::kCleanup, [&] {
    if (graph != nullptr) *graph = nullptr;
    const cudaGraph_t captured = end_capture(find_stream(stream));
    if (graph != nullptr) *graph = captured;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, std::size_t* count) {
  return api_call(__func__, CallKind::kInquiry, [&] {
    const Stream& stream = find_stream(handle);
    *status = stream.capture == nullptr    ? cudaStreamCaptureStatusNone
              : stream.capture->is_spoiled ? cudaStreamCaptureStatusInvalidated
                                           : cudaStreamCaptureStatusActive;
    if (*status != cudaStreamCaptureStatusActive) return;
    if (id != nullptr) *id = stream.capture->id;
    if (graph != nullptr) *graph = stream.capture->graph;
    if (dependencies != nullptr) *dependencies = stream.capture_dependencies.data();
    if (edges != nullptr) *edges = nullptr;
    if (count != nullptr) *count = stream.capture_dependencies.size();
  });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* dependencies,
                                                const cudaGraphEdgeData*, std::size_t count,
                                                unsigned flags) {
  return api_call(__func__, CallKind::kWork, [&] {
    Stream& stream = find_stream(handle);
    const std::vector<cudaGraphNode_t> nodes(dependencies, dependencies + count);
    healthy_capture(stream).graph->require_own_nodes(nodes);
    if (flags == cudaStreamSetCaptureDependencies) stream.capture_dependencies.clear();
    add_dependencies(stream, nodes);
  });
}
