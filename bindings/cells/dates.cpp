#include "dates.h"

#include <array>
#include <chrono>

namespace hornbeam::bindings {
namespace {

constexpr int kFirstShortYear = 69;
constexpr size_t kLongestLocalDate = 80;
constexpr int64_t kSecond = 1'000'000, kHour = 3600 * kSecond;
constexpr std::array<std::string_view, 7> kWeekdays{"mon", "tue", "wed", "thu",
                                                    "fri", "sat", "sun"};
constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};

bool is_letter(char each) { return lower(each) >= 'a' && lower(each) <= 'z'; }

// The name with the word's first three letters.
template <size_t kCount>
std::optional<int> find_name(const std::array<std::string_view, kCount>& names,
                             std::string_view word) {
  if (word.size() < 3) return {};
  for (size_t index = 0; index < kCount; ++index) {
    if (equals_in_any_case(word.substr(0, 3), names[index].substr(0, 3))) return index;
  }
  return {};
}

bool take_run(Cursor& cursor, std::string_view marks) {
  return !cursor.take_while([&](char each) { return marks.find(each) != marks.npos; }).empty();
}

bool take_space_or_comma_and_space(Cursor& cursor) { return cursor.take(' ') || cursor.take(", "); }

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
  int64_t time = ((hour * 60 + minute) * 60 + second) * kSecond;
  if (cursor.take('.')) {
    for (int unit = 100'000; !cursor.rest.empty() && is_digit(cursor.rest[0]); unit /= 10) {
      time += unit * (cursor.rest[0] - '0');
      cursor.rest.remove_prefix(1);
    }
  }
  const std::optional offset = read_offset(cursor.rest);
  if (!offset || time > 24 * kHour) return {};
  return time - *offset * kSecond;
}

std::optional<double> seconds_at(int year, int month, int day, std::optional<int64_t> time) {
  if (month < 1 || month > 12 || day < 1 || day > 31) return {};
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok() || !time) return {};
  const std::chrono::microseconds midnight = std::chrono::sys_days(date).time_since_epoch();
  return static_cast<double>(midnight.count() + *time) / kSecond;
}

}  // namespace

std::optional<double> read_iso_date(std::string_view cell) {
  Cursor cursor{cell};
  const int year = cursor.take_field(4, 4);
  if (year < 0 || !(cursor.take('-') || cursor.take('/'))) return {};
  const int month = cursor.take_field(1, 2);
  const int day = cursor.take(cell[4]) ? cursor.take_field(1, 2) : -1;
  if (cursor.rest.empty()) return seconds_at(year, month, day, 0);
  if (!cursor.take('T') && !cursor.take(' ')) return {};
  return seconds_at(year, month, day, read_time({trimmed(cursor.rest)}));
}

LocalDate::Field LocalDate::take_number(Cursor& cursor) {
  uint64_t value = 0;
  const int64_t digits = cursor.take_digits(value);
  return {static_cast<int>(value), digits};
}

std::optional<LocalDate::Field> LocalDate::take_month(Cursor& cursor) {
  const std::string_view word = cursor.take_while(is_letter);
  const std::optional index = find_name(kMonths, word);
  if (!index) return {};
  cursor.take('.');
  const bool is_known = word.size() == 3 || equals_in_any_case(word, kMonths[*index]) ||
                        equals_in_any_case(word, "sept");
  return Field{is_known ? *index + 1 : 0};
}

bool LocalDate::take_year(Cursor& cursor) {
  third_ = take_number(cursor);
  return third_.digits == 2 || third_.digits == 4;
}

// As in 2024.01.31, 2024年1月31日 or 2024-01-31.
bool LocalDate::take_day_after_year(Cursor& cursor) {
  has_iso_day_ = cursor.take('-') || cursor.take('/');
  const auto take_mark = [&](std::string_view unit) {
    const bool is_there = cursor.take('.') || cursor.take(unit);
    cursor.take(' ');
    return is_there;
  };
  if (!has_iso_day_ && (first_.value < 1900 || first_.value >= 2100 || !take_mark("年")))
    return false;
  second_ = take_number(cursor);
  if (!(has_iso_day_ ? cursor.take('-') || cursor.take('/') : take_mark("月"))) return false;
  third_ = take_number(cursor);
  if (std::min(second_.digits, third_.digits) < 1 || std::max(second_.digits, third_.digits) > 2)
    return false;
  if (has_iso_day_) return true;
  if (!cursor.take('.')) cursor.take("日");
  return second_.value < 20 && third_.value < 40;
}

// As in 1. 2. 2024. or 01.02.24, from after the first point. 1.2.10 is more likely a version.
bool LocalDate::take_day_with_points(Cursor& cursor) {
  const bool is_spaced = cursor.take(' ');
  second_ = take_number(cursor);
  if (second_.digits < 1 || second_.digits > 2 || !cursor.take('.')) return false;
  const bool is_tight = !cursor.take(' ') && !is_spaced;
  if (!take_year(cursor)) return false;
  if (third_.digits == 4) {
    cursor.take('.');
    return true;
  }
  return is_tight && first_.digits == 2 && first_.value >= 1 && first_.value <= 31 &&
         second_.digits == 2 && second_.value >= 1 && second_.value <= 12;
}

bool LocalDate::take_day(Cursor& cursor) {
  const auto is_short = [](Field field) { return field.digits == 1 || field.digits == 2; };
  first_ = take_number(cursor);
  if (first_.digits == 0) {  // As in Jan 5, 2024.
    const std::optional month = take_month(cursor);
    if (!month || !cursor.take(' ')) return false;
    first_ = *month;
    second_ = take_number(cursor);
    return is_short(second_) && take_space_or_comma_and_space(cursor) && take_year(cursor);
  }
  if (first_.digits == 4) return take_day_after_year(cursor);
  if (!is_short(first_)) return false;
  if (Cursor named = cursor; take_run(named, "-. ")) {  // As in 5-Jan-24.
    if (const std::optional month = take_month(named)) {
      second_ = *month;
      cursor = named;
      return take_run(cursor, "-, ") && take_year(cursor);
    }
  }
  if (cursor.take('.')) return take_day_with_points(cursor);
  const bool has_slash = cursor.take('/');
  if (!has_slash && !cursor.take('-')) return false;
  second_ = take_number(cursor);
  if (!is_short(second_) || !(cursor.take('-') || cursor.take('/'))) return false;
  // 24/1/5 ends with its day, but 24-1-5 is more likely a code.
  return take_year(cursor) || (has_slash && first_.digits == 2 && third_.digits == 1);
}

bool LocalDate::take_clock(Cursor& cursor) {
  const std::string_view start = cursor.rest;
  const int hour = cursor.take_field(1, 2);
  if (hour < 0 || !cursor.take(':') || cursor.take_field(2, 2) < 0) return false;
  if (cursor.take(':')) {
    if (cursor.take_field(2, 2) < 0 || (cursor.take('.') && cursor.take_field(1, 6) < 0))
      return false;
  }
  time_ = read_time({start.substr(0, start.size() - cursor.rest.size())});
  if (cursor.rest.empty()) return true;
  cursor.take(' ');
  const std::string_view half = cursor.take_while(is_letter);
  const bool is_late = equals_in_any_case(half, "pm");
  if (time_ && hour <= 12) *time_ += (12 * is_late - (hour == 12 ? 12 : 0)) * kHour;
  return has_half_ = is_late || equals_in_any_case(half, "am");
}

std::optional<LocalDate> LocalDate::read(std::string_view cell) {
  if (cell.size() > kLongestLocalDate) return {};
  Cursor cursor{cell}, named{cell};
  const bool has_weekday = find_name(kWeekdays, named.take_while(is_letter)).has_value();
  if (has_weekday) {
    if (!take_space_or_comma_and_space(named)) return {};
    cursor = named;
  }
  LocalDate date;
  if (!date.take_day(cursor)) return {};
  if (take_space_or_comma_and_space(cursor) && !date.take_clock(cursor)) return {};
  const bool is_local = !date.has_iso_day_ || (date.has_half_ && !has_weekday);
  return cursor.rest.empty() && is_local ? std::optional(date) : std::nullopt;
}

std::optional<double> LocalDate::seconds(DateOrder order) const {
  const auto at = [&](Field year, Field month, Field day) {
    const int century = year.digits > 2 ? 0 : year.value >= kFirstShortYear ? 1900 : 2000;
    const bool fits = year.digits > 1 && day.digits <= 2;
    return fits ? seconds_at(century + year.value, month.value, day.value, time_) : std::nullopt;
  };
  if (first_.digits == 4 || order == DateOrder::kYearFirst) return at(first_, second_, third_);
  const bool has_day_first =
      second_.digits == 0 || (first_.digits > 0 && order == DateOrder::kDayFirst);
  return has_day_first ? at(third_, second_, first_) : at(third_, first_, second_);
}

}  // namespace hornbeam::bindings
