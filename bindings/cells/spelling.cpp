#include "spelling.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>

#include "dates.h"

namespace hornbeam::bindings {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Besides the other decimal mark: apostrophes, and spaces of four kinds.
constexpr std::array<std::string_view, 6> kGroupMarks{"'",      "\u2019", " ",
                                                      "\u00A0", "\u202F", "\u2009"};

// The same in any letter case. Few numbers share it with a common spelling of a missing value.
uint8_t sketch_of(std::string_view cell) {
  return (cell[0] | 32) + 3 * (cell[cell.size() > 1] | 32);
}

bool take_group_mark(Cursor& cursor, char decimal_mark) {
  return cursor.take(decimal_mark == '.' ? ',' : '.') ||
         std::ranges::any_of(kGroupMarks, [&](auto mark) { return cursor.take(mark); });
}

// For what scale_exactly cannot give. `usual` is empty, or spells it as C does.
double round_slowly(std::string_view usual, std::string_view digits, int64_t power) {
  if (double value = 0; std::from_chars(usual.begin(), usual.end(), value).ec == std::errc()) {
    return value;
  }
  std::string plain;
  std::ranges::copy_if(digits, std::back_inserter(plain), is_digit);
  const int64_t size = std::ssize(plain) - std::min(plain.find_first_not_of('0'), plain.size());
  plain += 'e' + std::to_string(power);
  double value = size + power > 0 ? kInfinity : 0;  // It stays if the number is out of range.
  std::from_chars(plain.data(), plain.data() + plain.size(), value);
  return value;
}

struct Number {
  bool is_read = false;  // A std::optional of this is copied through memory, which stalls.
  double value = 0;
  bool has_decimal_mark = false;
  bool has_groups = false;
  int64_t decimals = 0;
};

// Such as -1,234.5e6, if that is the whole cell.
[[gnu::always_inline]] inline Number read_number(std::string_view cell, char mark) {
  Cursor cursor{cell};
  const int sign = cursor.take_sign();
  const std::string_view start = cursor.rest;
  Number number;
  uint64_t whole = 0;
  int64_t digits = cursor.take_digits(whole);
  number.has_decimal_mark = cursor.take(mark);
  if (!number.has_decimal_mark && !cursor.rest.empty() && digits > 0 && digits <= 3 &&
      start[0] != '0') {
    for (; take_group_mark(cursor, mark); digits += 3) {
      if (cursor.take_digits(whole) != 3) return {};
      number.has_groups = true;
    }
    number.has_decimal_mark = cursor.take(mark);
  }
  if (number.has_decimal_mark) digits += number.decimals = cursor.take_digits(whole);
  if (digits == 0) {
    if (!equals_in_any_case(start, "inf") && !equals_in_any_case(start, "infinity")) return {};
    return {true, sign * kInfinity};
  }
  const std::string_view before_power = start.substr(0, start.size() - cursor.rest.size());
  int64_t power = -number.decimals;
  if (!cursor.rest.empty()) {
    if (!cursor.take('e') && !cursor.take('E')) return {};
    const int64_t direction = cursor.take_sign();
    if (cursor.rest.empty() || !std::ranges::all_of(cursor.rest, is_digit)) return {};
    int32_t size = std::numeric_limits<int32_t>::max();
    std::from_chars(cursor.rest.begin(), cursor.rest.end(), size);
    power += direction * size;
  }
  number.is_read = true;
  if (digits > kMostWholeDigits || !scale_exactly(whole, power, number.value)) {
    const bool is_plain = mark == '.' && !number.has_groups;
    number.value = round_slowly(is_plain ? start : "", before_power, power);
  }
  number.value *= sign;
  return number;
}

}  // namespace

Speller::Speller(std::vector<std::string> missing) : missing_(std::move(missing)) {
  for (const std::string& each : missing_) {
    if (each.empty()) continue;
    sizes_[sketch_of(each)] |= uint64_t{1} << each.size() % 64;
    has_missing_numbers_ |= read_number(each, '.').is_read || read_number(each, ',').is_read;
  }
}

bool Speller::is_missing(std::string_view cell) const {
  if ((sizes_[sketch_of(cell)] >> cell.size() % 64 & 1) == 0) return false;
  return std::ranges::any_of(missing_, [&](auto& each) { return equals_in_any_case(cell, each); });
}

Spelled Speller::read(std::string_view cell, char mark) const {
  if (cell.size() > kLongestBareCell) return read_rest(cell, mark);
  std::array<char, kLongestBareCell + kCellSlack> copy{};
  std::ranges::copy(cell, copy.begin());
  return read_with_slack({copy.data(), cell.size()}, mark);
}

Spelled Speller::read_rest(std::string_view cell, char mark) const {
  using enum Spelling;
  cell = trimmed(cell);
  if (cell.empty()) return {kBlank, kNan};
  if (is_missing(cell)) return {kMissing, kNan};
  if (cell.size() > 4 && (cell[4] == '-' || cell[4] == '/')) {
    if (const std::optional seconds = read_iso_date(cell)) return {kDate, *seconds};
  }
  const Number point = read_number(cell, '.');
  if (point.is_read && point.has_decimal_mark && point.decimals != 3) return {kPoint, point.value};
  if (point.is_read && !point.has_decimal_mark &&
      !(point.has_groups && cell.find(',') != cell.npos)) {
    const bool is_padded = cell.size() > 1 && cell[0] == '0' && std::ranges::all_of(cell, is_digit);
    return {is_padded ? kPadded : kWhole, point.value};
  }
  const Number comma = read_number(cell, ',');
  if (point.is_read && comma.is_read) {
    return {point.has_decimal_mark ? kUnsurePoint : kUnsureComma,
            mark == '.' ? point.value : comma.value};
  }
  if (point.is_read) return {kPoint, point.value};
  if (comma.is_read) return {kComma, comma.value};
  return {LocalDate::read(cell) ? kLocalDate : kWord, kNan};
}

}  // namespace hornbeam::bindings
