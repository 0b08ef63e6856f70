// Lets NumPy's arrays, as well as the engine's Buffers, come from scratch files.
#include "base/scratch.h"

#include <nanobind/stl/filesystem.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "numpy_arrays.h"
#include "topics.h"

namespace hornbeam::bindings {
namespace {

constexpr size_t kLeastMappedBytes = size_t{1} << 16;

constexpr const char* kHandlerName = "mem_handler";

// For the current thread and context. Returns the one that it replaces.
nb::object set_numpy_handler(nb::handle handler) {
  nb::object replaced = nb::steal(PyDataMem_SetHandler(handler.ptr()));
  if (!replaced.is_valid()) throw nb::python_error();
  return replaced;
}

// Each array keeps its handler's capsule, and so this, alive.
class ArrayMemory {
 public:
  ArrayMemory(std::filesystem::path folder, int64_t ceiling)
      : folder_(std::move(folder)), ceiling_(ceiling) {}

  static nb::capsule hand_over(std::unique_ptr<ArrayMemory> memory) {
    return {
        &memory.release()->handler_, kHandlerName, [](void* handler) noexcept {
          delete static_cast<ArrayMemory*>(static_cast<PyDataMem_Handler*>(handler)->allocator.ctx);
        }};
  }

  // NumPy reports any failure as a MemoryError.
  std::exception_ptr failure;

 private:
  void* allocate(size_t bytes, bool zeroed) noexcept {
    try {
      release_input_pages();
      if (bytes >= kLeastMappedBytes && std::cmp_greater(bytes, ceiling_ - private_bytes())) {
        return map_input(folder_, bytes);
      }
      return zeroed ? std::calloc(bytes, 1) : std::malloc(bytes);
    } catch (...) {
      failure = std::current_exception();
      return nullptr;
    }
  }

  void* resize(void* memory, size_t bytes) noexcept {
    const size_t mapped = input_bytes(memory);
    if (mapped == 0) return std::realloc(memory, bytes);
    void* moved = allocate(bytes, false);
    if (moved == nullptr) return nullptr;
    std::memcpy(moved, memory, std::min(mapped, bytes));
    unmap_input(memory);
    return moved;
  }

  static ArrayMemory& of(void* context) { return *static_cast<ArrayMemory*>(context); }

  std::filesystem::path folder_;
  int64_t ceiling_;
  PyDataMem_Handler handler_{
      "hornbeam_scratch",
      1,
      {.ctx = this,
       .malloc = [](void* own, size_t bytes) { return of(own).allocate(bytes, false); },
       .calloc = [](void* own, size_t count,
                    size_t size) { return of(own).allocate(count * size, true); },
       .realloc = [](void* own, void* memory,
                     size_t bytes) { return of(own).resize(memory, bytes); },
       .free = [](void*, void* memory,
                  size_t) { input_bytes(memory) == 0 ? std::free(memory) : unmap_input(memory); }}};
};

class ScratchArrays {
 public:
  ScratchArrays(std::filesystem::path folder, int64_t ceiling) {
    auto memory = std::make_unique<ArrayMemory>(std::move(folder), ceiling);
    memory_ = memory.get();
    handler_ = ArrayMemory::hand_over(std::move(memory));
  }

  void enter() { outer_ = set_numpy_handler(handler_); }

  void exit(const nb::args& raised) {
    set_numpy_handler(outer_);
    release_input_pages();
    const std::exception_ptr failure = std::exchange(memory_->failure, nullptr);
    if (failure && PyErr_GivenExceptionMatches(raised[0].ptr(), PyExc_MemoryError) != 0) {
      std::rethrow_exception(failure);
    }
  }

 private:
  ArrayMemory* memory_;
  nb::object handler_;
  nb::object outer_;
};

class ScratchBuffers {
 public:
  ScratchBuffers(std::filesystem::path folder, int64_t state_ceiling, int64_t codes_ceiling)
      : scratch_{std::move(folder), state_ceiling, codes_ceiling} {}

  void enter() { scope_.emplace(&scratch_); }
  void exit(const nb::args& /*raised*/) { scope_.reset(); }

 private:
  Scratch scratch_;
  std::optional<ScratchScope> scope_;
};

}  // namespace

void bind_scratch(nb::module_& module) {
  nb::class_<ScratchArrays>(module, "ScratchArrays")
      .def(nb::init<std::filesystem::path, int64_t>(), nb::arg("folder"), nb::arg("ceiling"))
      .def("__enter__", &ScratchArrays::enter)
      .def("__exit__", &ScratchArrays::exit);
  nb::class_<ScratchBuffers>(module, "ScratchBuffers")
      .def(nb::init<std::filesystem::path, int64_t, int64_t>(), nb::arg("folder"),
           nb::arg("state_ceiling"), nb::arg("codes_ceiling"))
      .def("__enter__", &ScratchBuffers::enter)
      .def("__exit__", &ScratchBuffers::exit);
  module.def("private_bytes", &private_bytes);
  module.def("is_in_memory", &is_in_memory, nb::arg("folder"));
}

}  // namespace hornbeam::bindings
