// What the emulator remembers about each word of shared or device memory.
#pragma once

#include <cstddef>
#include <cwchar>

#include "pages.h"
#include "timeline.h"

namespace hornbeam::emulator {

inline constexpr std::size_t kWordBytes = 4;

// Recent accesses to one word or byte. Of the many threads that may read it or update it
// atomically, the first and the latest stand for all: whichever thread comes next, it differs from
// one of them.
struct Cell {
  Stamp write;
  Stamp atomics[2];
  Stamp reads[2];
};

// In a word's `write`: its bytes were accessed separately, and their own cells apply.
inline constexpr Stamp kSplit = ~Stamp{0};

class Shadow {
 public:
  explicit Shadow(std::size_t bytes)
      : word_count_(bytes / kWordBytes + 1),
        pages_(word_count_ * ((1 + kWordBytes) * sizeof(Cell) + kWordBytes), true) {}

  Cell* words() const { return reinterpret_cast<Cell*>(pages_.data()); }
  Cell* bytes() const { return words() + word_count_; }

  // Which bytes a copy or a memset has written.
  bool* filled() const { return reinterpret_cast<bool*>(bytes() + kWordBytes * word_count_); }

 private:
  std::size_t word_count_;
  ZeroPages pages_;
};

inline std::byte poison_byte(std::size_t offset) {
  return static_cast<std::byte>(kPoison >> 8 * (offset % kWordBytes));
}

// Fills whole words, so it may pass the end by up to three bytes.
inline void poison(std::byte* begin, std::size_t bytes) {
  static_assert(sizeof(wchar_t) == kWordBytes);
  std::wmemset(reinterpret_cast<wchar_t*>(begin), static_cast<wchar_t>(kPoison),
               round_up(bytes, kWordBytes) / kWordBytes);
}

}  // namespace hornbeam::emulator
