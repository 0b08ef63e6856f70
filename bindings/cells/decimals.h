// Digits as numbers, rounded as Python's float rounds them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>

namespace hornbeam::bindings {

static_assert(std::endian::native == std::endian::little);

inline constexpr int64_t kMostWholeDigits = 19;  // That always fit 64 bits.

template <class Number, size_t kCount>
inline constexpr auto kPowersOfTen = [] {
  std::array<Number, kCount> powers{1};
  for (size_t index = 1; index < kCount; ++index) powers[index] = 10 * powers[index - 1];
  return powers;
}();

inline uint64_t load_word(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

// Converts runs of digits eight at a time, so it reads up to eight bytes past their ends.
class DigitRuns {
 public:
  // The number of digits that `text` starts with, up to eight.
  static int64_t count_leading(const char* text) {
    return std::countr_zero(strays_of(load_word(text) ^ kZeros)) / 8;
  }

  // For at most kMostWholeDigits.
  uint64_t read(const char* text, int64_t count) {
    if (count <= 8) return read_word(text, count);
    const int64_t head = std::max<int64_t>(count - 16, 0);
    const uint64_t high =
        read_word(text, head) * kWordUnit + read_word(text + head, count - 8 - head);
    return high * kWordUnit + read_word(text + count - 8, 8);
  }

  // Whether anything that was read was no digit.
  bool has_strays() const { return strays_ != 0; }

 private:
  static constexpr uint64_t kEachByte = 0x0101010101010101, kZeros = '0' * kEachByte;
  static constexpr uint64_t kWordUnit = 100'000'000;

  // The top bit of each byte above nine. A carry can mark only bytes after one that is.
  static uint64_t strays_of(uint64_t digits) {
    return (digits | (digits + (0x80 - 10) * kEachByte)) & 0x80 * kEachByte;
  }

  uint64_t read_word(const char* text, int64_t count) {
    const int64_t half_shift = 4 * (8 - count);  // A single shift may not be by 64.
    uint64_t word = (load_word(text) ^ kZeros) << half_shift << half_shift;
    strays_ |= strays_of(word);
    // Each product joins neighbouring groups of one, two and then four digits.
    word = (word * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
    return word * (1 + (uint64_t{10'000} << 32)) >> 32;
  }

  uint64_t strays_ = 0;
};

// 10^-d is about significand * unit / 2^65, and the significand is rounded down.
struct Reciprocal {
  uint64_t significand;
  double unit;
};

inline constexpr auto kReciprocals = [] {
  std::array<Reciprocal, 28> reciprocals{};  // 5^27 still fits 63 bits.
  uint64_t fives = 1;
  for (size_t decimals = 0; decimals < reciprocals.size(); ++decimals, fives *= 5) {
    const auto bits = static_cast<int>(std::bit_width(fives - 1));
    reciprocals[decimals] = {
        static_cast<uint64_t>((__uint128_t{1} << (63 + bits)) / fives),
        4 / static_cast<double>(uint64_t{1} << bits) / static_cast<double>(1 << decimals)};
  }
  return reciprocals;
}();

// Sets `value` to whole * 10^power, or returns false in the few cases that need more precision.
inline bool scale_exactly(uint64_t whole, int64_t power, double& value) {
  constexpr auto& kExact = kPowersOfTen<double, 23>;
  // Well below 2^53, so that the digits of a column of doubles all go the same way.
  constexpr uint64_t kMostShort = uint64_t{1} << 46;
  if (whole <= kMostShort && std::abs(power) < std::ssize(kExact)) {
    const auto exact = static_cast<double>(static_cast<int64_t>(whole));
    value = power <= 0 ? exact / kExact[-power] : exact * kExact[power];
    return true;
  }
  if (whole == 0 || power > 0 || -power >= std::ssize(kReciprocals)) return false;
  const auto [significand, unit] = kReciprocals[-power];
  const int shift = std::countl_zero(whole);
  // The true product is less than two above this. If both ends round alike, so does it.
  const auto low = static_cast<int64_t>(__uint128_t{whole << shift} * significand >> 65);
  const auto nearest = static_cast<double>(low);
  value = nearest * unit * std::bit_cast<double>(uint64_t(1023 - shift) << 52);
  return nearest == static_cast<double>(low + 2);
}

}  // namespace hornbeam::bindings
