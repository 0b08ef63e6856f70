// Packs a kernel and its arguments for the runtime to call later, from a stream or a graph.
#pragma once

#include <cstddef>
#include <new>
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
auto make_closure(void (*kernel)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...),
                "kernel arguments are copied as bytes");
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  static_assert((sizeof(Parameters) + ... + 0) <= 32764, "kernel arguments are too large");
  return [kernel, arguments...] { kernel(arguments...); };
}

// What nvcc tells the real runtime about a kernel: how to read an array of its arguments.
struct Signature {
  void (*pack)(void* closure, void* kernel, void** arguments);
  void (*invoke)(const void* closure);
  std::size_t closure_bytes;
};

void record_signature(const void* kernel, const Signature& signature);

template <typename... Parameters>
void note_signature(void (*kernel)(Parameters...)) {
  using Closure = decltype(make_closure(kernel, std::declval<Parameters>()...));
  const auto pack = [](void* closure, void* function, void** arguments) {
    [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      new (closure) Closure(make_closure(reinterpret_cast<void (*)(Parameters...)>(function),
                                         *static_cast<Parameters*>(arguments[kIndex])...));
    }
    (std::index_sequence_for<Parameters...>{});
  };
  record_signature(reinterpret_cast<const void*>(kernel),
                   {pack, &invoke_closure<Closure>, sizeof(Closure)});
}

}  // namespace hornbeam::emulator

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  using namespace hornbeam::emulator;
  auto closure = make_closure(kernel, std::forward<Arguments>(arguments)...);
  return launch_kernel(config, reinterpret_cast<const void*>(kernel),
                       &invoke_closure<decltype(closure)>, &closure, sizeof(closure));
}
