#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

namespace hornbeam {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded, const fs::path& path) {
  if (!succeeded) throw fs::filesystem_error("", path, {errno, std::generic_category()});
}

void write_all(std::FILE* file, std::string_view bytes, const fs::path& path) {
  require(std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size(), path);
  require(std::fflush(file) == 0, path);
}

}  // namespace

InputFile::InputFile(fs::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rbe")) {
  require(file_ != nullptr, path_);
}

void InputFile::read_up_to(uint64_t size, std::string& bytes) {
  constexpr uint64_t kChunk = 1 << 20;
  while (bytes.size() < size && std::feof(file_.get()) == 0) {
    const size_t start = bytes.size();
    bytes.resize(start + std::min(kChunk, size - start));
    bytes.resize(start + std::fread(&bytes[start], 1, bytes.size() - start, file_.get()));
    require(std::ferror(file_.get()) == 0, path_);
  }
}

void write_file_atomically(const fs::path& path, std::string_view bytes) {
  struct stat old {};
  const bool replacing = stat(path.c_str(), &old) == 0;
  if (replacing && !S_ISREG(old.st_mode)) {
    // Renaming would destroy a pipe or a device.
    const File stream(std::fopen(path.c_str(), "wbe"));
    require(stream != nullptr, path);
    write_all(stream.get(), bytes, path);
    return;
  }
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::path draft =
      target.parent_path() / (".hornbeam-" + std::to_string(std::random_device()()));
  const File file(std::fopen(draft.c_str(), "wbxe"));
  require(file != nullptr, path);
  try {
    if (replacing) fchmod(fileno(file.get()), old.st_mode & 0777);
    write_all(file.get(), bytes, path);
    require(fsync(fileno(file.get())) == 0, path);
    require(std::rename(draft.c_str(), target.c_str()) == 0, path);
  } catch (...) {
    std::remove(draft.c_str());
    throw;
  }
}

}  // namespace hornbeam
