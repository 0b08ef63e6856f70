// How a data file's cell spells a number, a date or a missing value.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cursor.h"
#include "decimals.h"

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
  kLocalDate,  // Its value depends on the order of day, month and year.
  kMissing,
  kBlank,
  kWord,
};
inline constexpr std::array kSpellingNames{"whole",        "padded",       "point", "comma",
                                           "unsure point", "unsure comma", "date",  "local date",
                                           "missing",      "blank",        "word"};

struct Spelled {
  Spelling spelling;
  double value;  // A number, seconds since 1970 in UTC, or NaN.
};

inline constexpr size_t kCellSlack = 8;

class Speller {
 public:
  // The spellings of a missing value, in lower case.
  explicit Speller(std::vector<std::string> missing);

  // `mark` is the decimal mark of an unsure number.
  Spelled read(std::string_view cell, char mark) const;

  // The same, for a cell after which kCellSlack bytes may be read.
  Spelled read_with_slack(std::string_view cell, char mark) const {
    if (cell.empty()) return {Spelling::kBlank, std::numeric_limits<double>::quiet_NaN()};
    const Spelled bare = read_bare(cell, mark);
    const bool is_read =
        bare.spelling != Spelling::kWord && !(has_missing_numbers_ && is_missing(cell));
    return is_read ? bare : read_rest(cell, mark);
  }

 private:
  static constexpr std::array kSigns{1.0, -1.0};
  static constexpr size_t kLongestBareCell = kMostWholeDigits + 2;

  // Digits, perhaps with a minus and one decimal mark. Any other cell gives kWord.
  static Spelled read_bare(std::string_view cell, char mark);
  Spelled read_rest(std::string_view cell, char mark) const;
  bool is_missing(std::string_view cell) const;

  std::vector<std::string> missing_;
  // By the first two bytes, a bit for each size of those, modulo 64.
  std::array<uint64_t, 256> sizes_{};
  bool has_missing_numbers_ = false;
};

[[gnu::always_inline]] inline Spelled Speller::read_bare(std::string_view cell, char mark) {
  using enum Spelling;
  constexpr Spelled kOther{kWord, std::numeric_limits<double>::quiet_NaN()};
  const int64_t minus = cell[0] == '-';  // No branch depends on it, as that would often miss.
  const char* text = cell.data() + minus;
  const int64_t size = std::ssize(cell) - minus;
  int64_t wholes = DigitRuns::count_leading(text);
  if (wholes == 8 && size > 8) wholes += DigitRuns::count_leading(text + 8);
  wholes = std::min(wholes, size);
  DigitRuns runs;
  uint64_t digits = wholes == 1 ? text[0] - '0' : runs.read(text, wholes);
  if (wholes == size) {
    if (size == 0) return kOther;
    const auto value = static_cast<double>(static_cast<int64_t>(digits));
    return {size > 1 && cell[0] == '0' ? kPadded : kWhole, kSigns[minus] * value};
  }
  const char own_mark = text[wholes];
  const bool is_point = own_mark == '.';
  if ((!is_point && own_mark != ',') || size == 1 || size - 1 > kMostWholeDigits) return kOther;
  const int64_t decimals = size - 1 - wholes;
  digits *= kPowersOfTen<uint64_t, kMostWholeDigits + 1>[decimals];
  digits += runs.read(text + wholes + 1, decimals);
  if (runs.has_strays()) return kOther;
  Spelled spelled{is_point ? kPoint : kComma, 0};
  int64_t power = -decimals;
  if (decimals == 3 && wholes >= 1 && wholes <= 3 && text[0] != '0') [[unlikely]] {
    spelled.spelling = is_point ? kUnsurePoint : kUnsureComma;
    if (own_mark != mark) power = 0;
  }
  if (!scale_exactly(digits, power, spelled.value)) return kOther;
  spelled.value *= kSigns[minus];
  return spelled;
}

}  // namespace hornbeam::bindings
