// Memory that comes from unnamed files, for data that is larger than the machine's.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/buffer.h"

namespace hornbeam {

// A large block goes to a file in `folder` if it would take private_bytes() past its ceiling.
struct Scratch {
  std::filesystem::path folder;
  int64_t state_ceiling = 0;   // For what each round rewrites, and a disk would slow most.
  int64_t codes_ceiling = 0;   // For what is written once.
  bool has_huge_pages = true;  // In the files.
};

// While it lives, the Buffers of this thread and of its Workers follow `scratch`, which may be
// null.
class ScratchScope {
 public:
  explicit ScratchScope(const Scratch* scratch);
  ~ScratchScope();
  ScratchScope(const ScratchScope&) = delete;
  ScratchScope& operator=(const ScratchScope&) = delete;

 private:
  const Scratch* outer_;
};

const Scratch* current_scratch();

// For bytes that are written once, which the system can drop and read again at little cost.
std::unique_ptr<void, MemoryRelease> allocate_settled(size_t bytes);
// `runs` counts the parts that are filled side by side.
Buffer<uint8_t> allocate_codes(int64_t bytes, int64_t runs);

// Whether so many more bytes would pass the state_ceiling. Never, without a Scratch.
bool outgrows_memory(int64_t bytes);

// The process's writable memory that no file backs, touched or not. RLIMIT_DATA limits it.
int64_t private_bytes();

// As tmpfs is.
bool is_in_memory(const std::filesystem::path& folder);

// Zeros, for munmap to release. Their room on the disk is reserved, so no write can fail.
void* map_scratch_file(const std::filesystem::path& folder, size_t bytes);

// Files of the caller's values. They are read once or twice, so their pages should not stay.
void* map_input(const std::filesystem::path& folder, size_t bytes);
// Zero for any other memory.
size_t input_bytes(void* memory);
void unmap_input(void* memory);
// Hands their pages to the system's cache. It acts at most 20 times a second.
void release_input_pages();

}  // namespace hornbeam
