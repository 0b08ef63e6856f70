// cudaLaunchKernelEx, which packs a kernel and its arguments for the runtime to call later.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "emulator/cuda/runtime_types.h"

namespace hornbeam::emulator {

// Copies `closure` bytewise; each thread of the grid later passes the copy to `invoke`.
cudaError_t launch_kernel(const cudaLaunchConfig_t* config, const void* kernel,
                          void (*invoke)(const void*), const void* closure,
                          std::size_t closure_bytes);

template <typename Closure>
__attribute__((flatten)) void invoke_closure(const void* closure) {
  (*static_cast<const Closure*>(closure))();
}

template <typename... Parameters>
cudaError_t launch_converted(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                             std::type_identity_t<Parameters>... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...),
                "kernel arguments are copied as bytes");
  static_assert((sizeof(Parameters) + ... + 0) <= 32764, "kernel arguments are too large");
  const auto closure = [kernel, arguments...] { kernel(arguments...); };
  return launch_kernel(config, reinterpret_cast<const void*>(kernel),
                       &invoke_closure<decltype(closure)>, &closure, sizeof(closure));
}

}  // namespace hornbeam::emulator

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  return hornbeam::emulator::launch_converted(config, kernel,
                                              std::forward<Arguments>(arguments)...);
}
