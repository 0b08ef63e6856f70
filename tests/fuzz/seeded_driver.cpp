// seeded_model_files FOLDER TRIALS: the same mutations on every run, with no coverage to guide
// them.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <set>
#include <string_view>
#include <vector>

#include "harness.h"

namespace {

using Bytes = std::vector<uint8_t>;

uint64_t below(uint64_t end) {
  static std::mt19937_64 engine(1);
  return engine() % end;
}

std::vector<Bytes> read_models(const char* folder) {
  const std::set<std::filesystem::path> paths(std::filesystem::recursive_directory_iterator(folder),
                                              {});
  std::vector<Bytes> models;
  for (const auto& path : paths) {
    if (path.extension() != ".model") continue;
    std::ifstream file(path, std::ios::binary);
    models.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  return models;
}

}  // namespace

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size) {
  constexpr std::string_view kMarks = "[]{}\",:\\u-e.019 \n=";
  if (size == 0) return 0;
  const size_t at = below(size);
  switch (below(6)) {
    case 0:
      std::shift_left(data + at, data + size, 1);
      return size - 1;
    case 1:
      if (size == max_size) return size;
      std::shift_right(data + at, data + ++size, 1);
      [[fallthrough]];
    case 2:
      data[at] = kMarks[below(kMarks.size())];
      return size;
    case 3:
      std::fill_n(data + at, std::min(size - at, 1 + below(8)), below(2) == 0 ? 0 : 255);
      return size;
    default:
      data[at] = static_cast<uint8_t>(below(below(2) == 0 ? 8 : 256));
      return size;
  }
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::vector<Bytes> models = read_models(arguments[1]);
  const int64_t trials = std::stoll(arguments[2]);
  for (int64_t trial = 0; trial < trials; ++trial) {
    Bytes input = models.at(trial % models.size());
    for (uint64_t edits = 1 + below(3); edits > 0; --edits) {
      const size_t size = input.size();
      input.resize(2 * size);
      input.resize(LLVMFuzzerCustomMutator(input.data(), size, input.size(), below(1U << 31)));
    }
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
  // Mutations that are all refused, or all harmless, would test little.
  const int64_t accepted = hornbeam::fuzz::inputs_accepted();
  std::cout << accepted << " of " << trials << " files were accepted\n";
  return accepted > trials / 10 && accepted < trials - trials / 10 ? 0 : 1;
}
