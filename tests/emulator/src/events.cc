// Events: points in a stream, or in a capture, that the host and other streams can wait for.
#include <map>

#include "capture.h"
#include "streams.h"

namespace hornbeam::emulator {
namespace {

struct Event {
  int device = 0;
  Marker marker;
  bool was_polled = false;
  std::shared_ptr<Capture> capture;  // Set if it was last recorded in a capturing stream.
  std::vector<cudaGraphNode_t> captured_nodes;
};

std::map<cudaEvent_t, Event>& events() {
  static auto* const table = new std::map<cudaEvent_t, Event>;
  return *table;
}

Event& find_event(cudaEvent_t handle) {
  const auto entry = events().find(handle);
  require(entry != events().end(), cudaErrorInvalidResourceHandle,
          "the event was destroyed or never created");
  return entry->second;
}

Event& find_event_for_host(cudaEvent_t handle) {
  Event& event = find_event(handle);
  if (event.capture != nullptr) {
    spoil(*event.capture, cudaErrorCapturedEvent, "the event was last recorded in a capture");
  }
  forbid_unsafe_call_during_capture();
  return event;
}

}  // namespace
}  // namespace hornbeam::emulator

using namespace hornbeam::emulator;

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api_call(__func__, CallKind::kWork, [&] {
    require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming), cudaErrorInvalidValue,
            "unknown flags");
    static std::uintptr_t serial_number = 0;
    *event = reinterpret_cast<cudaEvent_t>(++serial_number);
    events()[*event].device = host_thread().device;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api_call(__func__, CallKind::kCleanup, [&] {
    find_event(event);
    events().erase(event);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream_handle) {
  return api_call(__func__, CallKind::kWork, [&] {
    Event& event = find_event(handle);
    Stream& stream = find_stream(stream_handle);
    require(event.device == stream.device, cudaErrorInvalidResourceHandle,
            "the event and the stream belong to different devices");
    if (stream.capture == nullptr) enqueue(stream, nullptr);
    event = {event.device, stream.end(), false, stream.capture, stream.capture_dependencies};
  });
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return api_call(__func__, CallKind::kWork, [&] {
    Event& event = find_event_for_host(handle);
    poll(event.marker, event.was_polled);
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return api_call(__func__, CallKind::kWork, [&] { wait_for(find_event_for_host(handle).marker); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream_handle, cudaEvent_t handle, unsigned flags) {
  return api_call(__func__, CallKind::kWork, [&] {
    require(flags == 0, cudaErrorNotSupported, "flags are not emulated");
    const Event& event = find_event(handle);
    Stream& stream = find_stream(stream_handle);
    if (event.capture != nullptr) {
      join_capture(stream, event.capture, event.captured_nodes);
    } else if (stream.capture == nullptr) {
      enqueue(stream, nullptr, {event.marker});
    } else if (event.marker.stream != nullptr) {
      spoil(*stream.capture, cudaErrorStreamCaptureIsolation,
            "a capturing stream waits for an event from outside the capture");
    }
  });
}
