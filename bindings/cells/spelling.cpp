#include "spelling.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <limits>
#include <optional>

namespace hornbeam::bindings {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Besides the other decimal mark: apostrophes, and spaces of four kinds.
constexpr std::array<std::string_view, 6> kGroupMarks{"'",      "\u2019", " ",
                                                      "\u00A0", "\u202F", "\u2009"};

bool is_digit(char each) { return each >= '0' && each <= '9'; }
char lower(char each) { return each >= 'A' && each <= 'Z' ? static_cast<char>(each + 32) : each; }
bool equals_in_any_case(std::string_view text, std::string_view small) {
  return std::ranges::equal(text, small, {}, lower);
}

// The same in any letter case. Few numbers share it with a common spelling of a missing value.
uint8_t sketch_of(std::string_view cell) {
  return (cell[0] | 32) + 3 * (cell[cell.size() > 1] | 32);
}

struct Cursor {
  std::string_view rest;

  bool take(char wanted) {
    if (rest.empty() || rest.front() != wanted) return false;
    rest.remove_prefix(1);
    return true;
  }

  // Returns -1 after a minus, and otherwise 1.
  int take_sign() {
    const char first = rest.empty() ? '\0' : rest.front();
    const int is_minus = first == '-';
    rest.remove_prefix(is_minus + (first == '+'));  // Without a branch, which would often miss.
    return 1 - 2 * is_minus;
  }

  // Appends them to `number`, which may wrap, and returns their count.
  int64_t take_digits(uint64_t& number) {
    size_t count = 0;
    for (; count < rest.size() && is_digit(rest[count]); ++count) {
      number = 10 * number + (rest[count] - '0');
    }
    rest.remove_prefix(count);
    return static_cast<int64_t>(count);
  }

  // Returns -1 unless there are from `least` to `most` digits.
  int take_field(int least, int most) {
    uint64_t number = 0;
    const int64_t count = take_digits(number);
    return count >= least && count <= most ? static_cast<int>(number) : -1;
  }

  bool take_group_mark(char decimal_mark) {
    if (take(decimal_mark == '.' ? ',' : '.')) return true;
    const auto* found =
        std::ranges::find_if(kGroupMarks, [&](auto mark) { return rest.starts_with(mark); });
    if (found != kGroupMarks.end()) rest.remove_prefix(found->size());
    return found != kGroupMarks.end();
  }
};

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
    for (; cursor.take_group_mark(mark); digits += 3) {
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
  number.value = digits <= kMostWholeDigits ? scale_exactly(whole, power) : kNan;
  if (std::isnan(number.value)) {
    const bool is_plain = mark == '.' && !number.has_groups;
    number.value = round_slowly(is_plain ? start : "", before_power, power);
  }
  number.value *= sign;
  return number;
}

// After a time: nothing, Z, UTC, or such as +02, -0130 or +02:00. In seconds.
std::optional<int> read_offset(std::string_view text) {
  Cursor cursor{trimmed(text)};
  if (cursor.rest.empty() || cursor.rest == "Z" || cursor.rest == "UTC") return 0;
  if (is_digit(cursor.rest[0])) return {};
  int offset = 0;
  const int sign = cursor.take_sign();
  for (const int unit : {3600, 60, 1}) {
    const int count = Cursor{cursor.rest.substr(0, 2)}.take_field(2, 2);
    if (count < 0) return {};
    offset += sign * count * unit;
    cursor.rest.remove_prefix(2);
    if (cursor.rest.empty()) return offset;
    cursor.take(':');
  }
  return {};
}

// In microseconds from midnight in UTC.
std::optional<int64_t> read_time(Cursor cursor) {
  const int hour = cursor.take_field(1, 2);
  const int minute = cursor.take(':') ? cursor.take_field(1, 2) : -1;
  const int second = cursor.take(':') ? cursor.take_field(1, 2) : 0;
  if (std::min({hour, minute, second}) < 0 || std::max(minute, second) >= 60) return {};
  int64_t time = ((hour * 60 + minute) * 60 + second) * int64_t{1'000'000};
  if (cursor.take('.')) {
    for (int unit = 100'000; !cursor.rest.empty() && is_digit(cursor.rest[0]); unit /= 10) {
      time += unit * (cursor.rest[0] - '0');
      cursor.rest.remove_prefix(1);
    }
  }
  const std::optional offset = read_offset(cursor.rest);
  if (!offset || time > 86'400'000'000) return {};
  return time - *offset * int64_t{1'000'000};
}

// Such as 2024-01-31, 2024/1/31 or 2024-01-31T10:30:05.25+02:00.
std::optional<double> read_date(std::string_view cell) {
  Cursor cursor{cell};
  const int year = cursor.take_field(4, 4);
  if (year < 0 || !(cursor.take('-') || cursor.take('/'))) return {};
  const int month = cursor.take_field(1, 2);
  const int day = cursor.take(cell[4]) ? cursor.take_field(1, 2) : -1;
  if (month < 0 || day < 0) return {};
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  std::optional<int64_t> time;
  if (cursor.rest.empty()) {
    time = 0;
  } else if (cursor.take('T') || cursor.take(' ')) {
    time = read_time({trimmed(cursor.rest)});
  }
  if (!date.ok() || !time) return {};
  const std::chrono::microseconds midnight = std::chrono::sys_days(date).time_since_epoch();
  return static_cast<double>(midnight.count() + *time) / 1e6;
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
    if (const std::optional seconds = read_date(cell)) return {kDate, *seconds};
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
  return {kWord, kNan};
}

}  // namespace hornbeam::bindings
