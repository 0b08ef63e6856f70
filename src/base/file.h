// Failures throw std::filesystem::filesystem_error.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace hornbeam {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  // Appends to `bytes` until it has that size or the file ends.
  void read_up_to(uint64_t size, std::string& bytes);

 private:
  std::filesystem::path path_;
  File file_;
};

// Readers, and a crash at any moment, see either the old file or the whole new one. A symbolic
// link is followed, and a replaced file keeps its permissions.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes);

}  // namespace hornbeam
