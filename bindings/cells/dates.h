// Dates, as seconds since 1970 in UTC.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "cursor.h"

namespace hornbeam::bindings {

// Such as 2024-01-31, 2024/1/31 or 2024-01-31T10:30:05.25+02:00.
std::optional<double> read_iso_date(std::string_view cell);

enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst };

// Such as 31/01/24, 1.2.2024 10:30 or Friday, Jan 5, 2024 3:30 PM.
class LocalDate {
 public:
  // Only the form counts, so 45/45/2024 is one.
  static std::optional<LocalDate> read(std::string_view cell);

  // If it exists in that order. A year of four digits, or a month's name, overrules the order.
  std::optional<double> seconds(DateOrder order) const;

 private:
  struct Field {
    int value = 0;
    int64_t digits = 0;  // None for a month's name, whose value is 0 if it is misspelled.
  };

  static Field take_number(Cursor& cursor);
  static std::optional<Field> take_month(Cursor& cursor);
  bool take_day(Cursor& cursor);
  bool take_day_after_year(Cursor& cursor);
  bool take_day_with_points(Cursor& cursor);
  bool take_year(Cursor& cursor);
  bool take_clock(Cursor& cursor);

  Field first_, second_, third_;
  std::optional<int64_t> time_ = 0;  // In microseconds, if there is such a time of day.
  bool has_iso_day_ = false, has_half_ = false;
};

}  // namespace hornbeam::bindings
