#include "program_image.h"

#include <cxxabi.h>
#include <link.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>
#include <vector>

#include "pages.h"
#include "runtime.h"

namespace hornbeam::emulator {
namespace {

struct Segment {
  const char* path = nullptr;  // Null if the address is in no loaded file; empty for the program.
  std::uintptr_t load_address = 0;
  const void* begin = nullptr;
  std::size_t bytes = 0;
  bool writable = true;
};

Segment segment_containing(const void* address) {
  struct Search {
    const void* address;
    Segment found;
  } search{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void* data) {
        auto& [wanted, found] = *static_cast<Search*>(data);
        for (int index = 0; index < file->dlpi_phnum; ++index) {
          const Elf64_Phdr& header = file->dlpi_phdr[index];
          const auto* begin = reinterpret_cast<const void*>(file->dlpi_addr + header.p_vaddr);
          if (header.p_type != PT_LOAD || offset_from(begin, wanted) >= header.p_memsz) continue;
          found = {file->dlpi_name, file->dlpi_addr, begin, header.p_memsz,
                   (header.p_flags & PF_W) != 0};
          return 1;
        }
        return 0;
      },
      &search);
  return search.found;
}

std::string file_of(const Segment& segment) {
  if (segment.path == nullptr) return "?";
  std::error_code ignored;
  return *segment.path ? segment.path
                       : std::filesystem::read_symlink("/proc/self/exe", ignored).string();
}

template <typename T>
std::vector<T> read_array(std::ifstream& file, std::size_t offset, std::size_t count) {
  std::vector<T> values(count);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(count * sizeof(T)));
  return values;
}

// Reads the file's full symbol table, because dladdr does not see static or hidden functions.
std::string symbol_at(const std::string& path, std::uintptr_t offset) {
  std::ifstream file(path, std::ios::binary);
  const Elf64_Ehdr header = read_array<Elf64_Ehdr>(file, 0, 1).front();
  const auto sections = read_array<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_SYMTAB) continue;
    const Elf64_Shdr& strings = sections.at(table.sh_link);
    const std::size_t count = table.sh_size / sizeof(Elf64_Sym);
    for (const Elf64_Sym& symbol : read_array<Elf64_Sym>(file, table.sh_offset, count)) {
      if (symbol.st_value != offset || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      return &read_array<char>(file, strings.sh_offset, strings.sh_size).at(symbol.st_name);
    }
  }
  return "";
}

}  // namespace

std::string function_name(const void* entry) {
  const Segment segment = segment_containing(entry);
  const std::string symbol =
      symbol_at(file_of(segment), reinterpret_cast<std::uintptr_t>(entry) - segment.load_address);
  if (symbol.empty()) return code_location(entry);
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return demangled ? demangled.get() : symbol;
}

std::string code_location(const void* address) {
  const Segment segment = segment_containing(address);
  std::ostringstream text;
  text << file_of(segment) << "+0x" << std::hex
       << reinterpret_cast<std::uintptr_t>(address) - segment.load_address;
  return text.str();
}

bool is_program_constant(const void* address, std::size_t bytes) {
  static Segment latest;
  if (offset_from(latest.begin, address) >= latest.bytes) latest = segment_containing(address);
  return !latest.writable && fits(offset_from(latest.begin, address), bytes, latest.bytes);
}

unsigned declared_launch_bound(const void* kernel) {
#if defined(__x86_64__)
  constexpr std::uint8_t kNoOperation = 0x90;
#else
  constexpr std::uint32_t kNoOperation = 0xD503201F;
#endif
  const auto* instruction = static_cast<decltype(&kNoOperation)>(kernel);
  unsigned count = 0;
  while (*--instruction == kNoOperation) ++count;
  // Alignment padding may add a few no-ops of its own.
  return count / kWarpLanes * kWarpLanes;
}

}  // namespace hornbeam::emulator
