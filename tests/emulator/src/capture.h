// Stream capture, and the calls that it forbids.
#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "streams.h"

namespace hornbeam::emulator {

struct Capture {
  unsigned long long id;
  cudaGraph_t graph;
  bool owns_graph;
  cudaStreamCaptureMode mode;
  std::thread::id thread;
  std::vector<std::shared_ptr<Stream>> streams;  // The one that began it first; none once it ends.
  bool is_spoiled = false;
};

void capture_work(Stream& stream, Work work);

// Makes `stream` part of `capture`, with its next node depending on `nodes` as well.
void join_capture(Stream& stream, const std::shared_ptr<Capture>& capture,
                  const std::vector<cudaGraphNode_t>& nodes);

// Fails the current call, and with it the capture.
[[noreturn]] void spoil(Capture& capture, cudaError_t error, const char* misuse);

void forbid_if_capturing(Stream& stream);

// For calls that may synchronise, such as cudaMalloc. The capture's mode says which threads lose
// them.
void forbid_unsafe_call_during_capture();

void forbid_during_any_capture(int device);

bool is_being_captured(cudaGraph_t graph);

void abandon_capture(Stream& stream);
void abandon_captures();

}  // namespace hornbeam::emulator
