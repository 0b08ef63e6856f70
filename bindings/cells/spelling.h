// How a data file's cell spells a number, a date as in ISO 8601, or a missing value.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hornbeam::bindings {

// kPoint and kComma prove the decimal mark. 1.234 and 1,234 are numbers under either, and unsure.
enum class Spelling : uint8_t {
  kWhole,
  kPadded,
  kPoint,
  kComma,
  kUnsurePoint,
  kUnsureComma,
  kDate,
  kMissing,
  kBlank,
  kWord,
};
inline constexpr std::array kSpellingNames{"whole",        "padded",       "point", "comma",
                                           "unsure point", "unsure comma", "date",  "missing",
                                           "blank",        "word"};

struct Spelled {
  Spelling spelling;
  double value;  // A number, seconds since 1970 in UTC, or NaN.
};

inline std::string_view trimmed(std::string_view cell) {
  const auto is_space = [](char each) { return each == ' ' || each == '\t'; };
  while (!cell.empty() && is_space(cell.front())) cell.remove_prefix(1);
  while (!cell.empty() && is_space(cell.back())) cell.remove_suffix(1);
  return cell;
}

class Speller {
 public:
  // The spellings of a missing value, in lower case.
  explicit Speller(std::vector<std::string> missing);

  // `mark` is the decimal mark of an unsure number.
  Spelled read(std::string_view cell, char mark) const;

 private:
  bool is_missing(std::string_view cell) const;

  std::vector<std::string> missing_;
  std::array<uint64_t, 256>
      sizes_{};  // By the first two bytes, a bit for each size of those, modulo 64.
};

}  // namespace hornbeam::bindings
