#include "base/scratch.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <fstream>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/error.h"

namespace hornbeam {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds kReleasePeriod{50};
// Huge pages halve the cost of reading, but many half-filled ones are written out again and again.
constexpr int64_t kMostRunsOfHugePages = 16;

thread_local const Scratch* scratch_in_scope = nullptr;

[[noreturn]] void fail(int error, const fs::path& folder) {
  throw fs::filesystem_error("", folder, {error, std::generic_category()});
}

struct statfs file_system_of(const fs::path& folder) {
  struct statfs found {};
  if (statfs(folder.c_str(), &found) != 0) fail(errno, folder);
  return found;
}

int open_unnamed(const fs::path& folder) {
  int file = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0 && errno == EOPNOTSUPP) {  // As on NFS.
    std::string name = folder / ".hornbeam-XXXXXX";
    file = mkostemp(name.data(), O_CLOEXEC);
    if (file >= 0) unlink(name.c_str());
  }
  if (file < 0) fail(errno, folder);
  return file;
}

template <class Allocate>
auto under_codes_ceiling(int64_t runs, Allocate allocate) {
  if (scratch_in_scope == nullptr) return allocate();
  Scratch lowered = *scratch_in_scope;
  lowered.state_ceiling = lowered.codes_ceiling;
  lowered.has_huge_pages = runs <= kMostRunsOfHugePages;
  const ScratchScope scope(&lowered);
  return allocate();
}

struct Inputs {
  static Inputs& instance() {
    // Never destroyed: arrays may outlive static destructors.
    static auto* const inputs = new Inputs;
    return *inputs;
  }

  Inputs() {
    const auto unlock = [] { instance().mutex.unlock(); };
    pthread_atfork([] { instance().mutex.lock(); }, unlock, unlock);
  }

  std::mutex mutex;
  std::unordered_map<void*, size_t> sizes;
  std::chrono::steady_clock::time_point next_release;
};

}  // namespace

ScratchScope::ScratchScope(const Scratch* scratch)
    : outer_(std::exchange(scratch_in_scope, scratch)) {}

ScratchScope::~ScratchScope() { scratch_in_scope = outer_; }

const Scratch* current_scratch() { return scratch_in_scope; }

std::unique_ptr<void, MemoryRelease> allocate_settled(size_t bytes) {
  return under_codes_ceiling(1, [&] { return allocate_memory(bytes); });
}

Buffer<uint8_t> allocate_codes(int64_t bytes, int64_t runs) {
  return under_codes_ceiling(runs, [&] { return Buffer<uint8_t>(bytes); });
}

bool outgrows_memory(int64_t bytes) {
  return scratch_in_scope != nullptr && private_bytes() + bytes > scratch_in_scope->state_ceiling;
}

int64_t private_bytes() {
  constexpr int kFieldOfData = 6;
  std::ifstream sizes("/proc/self/statm");
  int64_t pages = 0;
  for (int field = 0; field < kFieldOfData; ++field) sizes >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

bool is_in_memory(const fs::path& folder) {
  const auto type = file_system_of(folder).f_type;
  return type == TMPFS_MAGIC || type == RAMFS_MAGIC;
}

void* map_scratch_file(const fs::path& folder, size_t bytes) {
  // A reservation that fails fills the disk first, for a moment, and others would feel that.
  const struct statfs disk = file_system_of(folder);
  if (disk.f_blocks != 0 && bytes / disk.f_bsize > disk.f_bavail) fail(ENOSPC, folder);
  const int file = open_unnamed(folder);
  int error = EINTR;
  while (error == EINTR) error = posix_fallocate(file, 0, static_cast<off_t>(bytes));
  void* memory = MAP_FAILED;
  if (error == 0) memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (error == 0 && memory == MAP_FAILED) error = errno;
  close(file);
  if (error == ENOMEM) throw OutOfMemory(message("out of memory: cannot map ", bytes, " bytes"));
  if (error != 0) fail(error, folder);
  return memory;
}

void* map_input(const fs::path& folder, size_t bytes) {
  void* memory = map_scratch_file(folder, bytes);
  madvise(memory, bytes, MADV_SEQUENTIAL);
  try {
    Inputs& inputs = Inputs::instance();
    const std::lock_guard lock(inputs.mutex);
    inputs.sizes.emplace(memory, bytes);
  } catch (...) {
    munmap(memory, bytes);
    throw;
  }
  return memory;
}

size_t input_bytes(void* memory) {
  Inputs& inputs = Inputs::instance();
  const std::lock_guard lock(inputs.mutex);
  const auto found = inputs.sizes.find(memory);
  return found == inputs.sizes.end() ? 0 : found->second;
}

void unmap_input(void* memory) {
  Inputs& inputs = Inputs::instance();
  const std::lock_guard lock(inputs.mutex);
  munmap(memory, inputs.sizes.extract(memory).mapped());
}

void release_input_pages() {
  Inputs& inputs = Inputs::instance();
  const std::lock_guard lock(inputs.mutex);
  if (std::chrono::steady_clock::now() < inputs.next_release) return;
  // The mappings are shared, so nothing that was written is lost.
  for (const auto& [memory, bytes] : inputs.sizes) madvise(memory, bytes, MADV_DONTNEED);
  inputs.next_release = std::chrono::steady_clock::now() + kReleasePeriod;
}

}  // namespace hornbeam
