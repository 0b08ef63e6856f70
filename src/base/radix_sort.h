// Sorts unsigned keys by their digits.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

namespace hornbeam {

template <int kDigitBits, class Key>
Key* sort_by_digits(Key* keys, Key* spare, size_t size, Key considered) {
  constexpr Key kDigitMask = (Key{1} << kDigitBits) - 1;
  Key varying = 0;
  for (size_t i = 0; i < size; ++i) varying |= keys[i] ^ keys[0];
  varying &= considered;
  while (varying != 0) {
    const int shift = std::countr_zero(varying);
    varying &= ~(kDigitMask << shift);
    std::array<uint32_t, kDigitMask + 1> starts{};
    for (size_t i = 0; i < size; ++i) ++starts[keys[i] >> shift & kDigitMask];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (size_t i = 0; i < size; ++i) spare[starts[keys[i] >> shift & kDigitMask]++] = keys[i];
    std::swap(keys, spare);
  }
  return keys;
}

// The keys are at the start of `room`, which has as much again to spare, and the result is in
// either half. The order need not heed the `ignored_bits` lowest. Bits that all share cost nothing.
template <class Key>
std::span<Key> radix_sort(Key* room, size_t size, int ignored_bits = 0) {
  const Key considered = ~Key{0} << ignored_bits;
  if (size >= 2048) return {sort_by_digits<11>(room, room + size, size, considered), size};
  if (size >= 12 * sizeof(Key)) {
    return {sort_by_digits<8>(room, room + size, size, considered), size};
  }
  std::sort(room, room + size);
  return {room, size};
}

}  // namespace hornbeam
