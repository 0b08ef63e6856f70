#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace hornbeam {

// Both throw std::filesystem::filesystem_error.

// The first `limit` bytes, or all of a shorter file.
std::string read_file(const std::filesystem::path& path, uint64_t limit);

// Readers, and a crash at any moment, see either the old file or the whole new one. A symbolic
// link is followed, and a replaced file keeps its permissions.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes);

}  // namespace hornbeam
