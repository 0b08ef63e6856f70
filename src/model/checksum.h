#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "math/random.h"

namespace hornbeam {

// Each step is a bijection of the running value, so damage within one word is always noticed.
inline uint64_t checksum(std::string_view bytes) {
  uint64_t sum = bytes.size();
  for (size_t first = 0; first < bytes.size(); first += sizeof sum) {
    uint64_t word = 0;
    if (bytes.size() - first >= sizeof word) {
      std::memcpy(&word, &bytes[first], sizeof word);
    } else {
      std::memcpy(&word, &bytes[first], bytes.size() - first);
    }
    sum = scramble(sum ^ word);
  }
  return sum;
}

}  // namespace hornbeam
