// The calls that describe devices and errors.
#include <algorithm>
#include <utility>

#include "device_limits.h"
#include "runtime.h"

namespace hornbeam::emulator {
namespace {

constexpr int kOldDriverVersion = 11040;

const DeviceDescription& find_device(int device) {
  const DeviceDescription& description = runtime().settings.device;
  require(device >= 0 && device < description.count, cudaErrorInvalidDevice, "");
  return description;
}

int attribute_value(const DeviceDescription& device, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock:
      return kMaxBlockThreads;
    case cudaDevAttrMaxGridDimX:
      return kMaxGridWidth;
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ:
      return kMaxGridHeight;
    case cudaDevAttrMaxSharedMemoryPerBlock:
      return static_cast<int>(std::min(kDefaultSharedBytes, device.shared_memory_limit));
    case cudaDevAttrWarpSize:
      return kWarpLanes;
    case cudaDevAttrMultiProcessorCount:
      return device.multiprocessors;
    case cudaDevAttrL2CacheSize:
      return 4 << 20;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      return kMaxResidentThreads;
    case cudaDevAttrComputeCapabilityMajor:
      return device.compute_major;
    case cudaDevAttrComputeCapabilityMinor:
      return device.compute_minor;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return static_cast<int>(device.shared_memory_limit);
    case cudaDevAttrMaxBlocksPerMultiprocessor:
      return kMaxResidentBlocks;
    case cudaDevAttrReservedSharedMemoryPerBlock:
      return 0;
    case cudaDevAttrMemoryPoolsSupported:
      return 1;
  }
  throw CallError{cudaErrorInvalidValue, "unknown attribute"};
}

struct ErrorText {
  const char* name;
  const char* description;
};

ErrorText error_text(cudaError_t error) {
#define ERROR_CASE(name, value, description) \
  case name:                                 \
    return {#name, description};
  switch (error) { HORNBEAM_EMULATOR_ERRORS(ERROR_CASE) }
#undef ERROR_CASE
  return {"unrecognized error code", "unrecognized error code"};
}

}  // namespace
}  // namespace hornbeam::emulator

using namespace hornbeam::emulator;

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 0;
  return api_call(__func__, CallKind::kInquiry, [&] { *count = runtime().settings.device.count; });
}

cudaError_t cudaGetDevice(int* device) {
  return api_call(__func__, CallKind::kInquiry, [&] { *device = host_thread().device; });
}

cudaError_t cudaSetDevice(int device) {
  return api_call(__func__, CallKind::kInquiry, [&] {
    find_device(device);
    host_thread().device = device;
    bind_context();
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api_call(__func__, CallKind::kInquiry,
                  [&] { *value = attribute_value(find_device(device), attribute); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return api_call(__func__, CallKind::kInquiry, [&] {
    const DeviceDescription& description = find_device(device);
    *properties = {
        .name = "hornbeam CUDA emulator",
        .totalGlobalMem = description.memory_bytes,
        .sharedMemPerBlock = std::min(kDefaultSharedBytes, description.shared_memory_limit),
        .sharedMemPerBlockOptin = description.shared_memory_limit,
        .sharedMemPerMultiprocessor = description.shared_memory_limit,
        .warpSize = kWarpLanes,
        .maxThreadsPerBlock = kMaxBlockThreads,
        .maxThreadsPerMultiProcessor = kMaxResidentThreads,
        .multiProcessorCount = description.multiprocessors,
        .major = description.compute_major,
        .minor = description.compute_minor};
  });
}

// This succeeds without a driver, and is how a program tells a missing one from an old one.
cudaError_t cudaDriverGetVersion(int* version) {
  const std::lock_guard lock(runtime().mutex);
  const Driver driver = runtime().settings.device.driver;
  *version = driver == Driver::kMissing  ? 0
             : driver == Driver::kTooOld ? kOldDriverVersion
                                         : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaPeekAtLastError() {
  // An empty call records whatever stops all calls: a fault, or the lack of a device.
  api_call(__func__, CallKind::kStatus, [] {});
  return host_thread().last_error;
}

cudaError_t cudaGetLastError() {
  cudaPeekAtLastError();
  return std::exchange(host_thread().last_error, cudaSuccess);
}

const char* cudaGetErrorName(cudaError_t error) { return error_text(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return error_text(error).description; }
