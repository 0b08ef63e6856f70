// The driver's calls for contexts. Each device has one, whose handle is its number plus one.
#include <string_view>

#include "runtime.h"

struct CUctx_st;

namespace hornbeam::emulator {
namespace {

int get_current_context(CUctx_st** context) {
  const std::intptr_t handle = host_thread().has_context ? host_thread().device + 1 : 0;
  *context = reinterpret_cast<CUctx_st*>(handle);
  return 0;
}

int set_current_context(CUctx_st* context) {
  const auto handle = static_cast<int>(reinterpret_cast<std::intptr_t>(context));
  host_thread().has_context = handle != 0;
  host_thread().device = handle != 0 ? handle - 1 : 0;
  return 0;
}

int get_context_id(CUctx_st* context, unsigned long long* id) {
  constexpr int kInvalidContext = 201;
  if (context == nullptr) get_current_context(&context);
  *id = reinterpret_cast<std::uintptr_t>(context);
  return context == nullptr ? kInvalidContext : 0;
}

void* find_driver_call(std::string_view name) {
  if (name == "cuCtxGetCurrent") return reinterpret_cast<void*>(&get_current_context);
  if (name == "cuCtxSetCurrent") return reinterpret_cast<void*>(&set_current_context);
  if (name == "cuCtxGetId") return reinterpret_cast<void*>(&get_context_id);
  throw CallError{cudaErrorNotSupported, "the driver call is not emulated"};
}

}  // namespace
}  // namespace hornbeam::emulator

using namespace hornbeam::emulator;

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned,
                                             unsigned long long) {
  return api_call(__func__, CallKind::kInquiry, [&] { *function = find_driver_call(symbol); });
}
