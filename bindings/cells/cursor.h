// Reads a cell from left to right.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace hornbeam::bindings {

inline bool is_digit(char each) { return each >= '0' && each <= '9'; }
inline char lower(char each) {
  return each >= 'A' && each <= 'Z' ? static_cast<char>(each + 32) : each;
}
inline bool equals_in_any_case(std::string_view text, std::string_view small) {
  return std::ranges::equal(text, small, {}, lower);
}

inline std::string_view trimmed(std::string_view cell) {
  const auto is_space = [](char each) { return each == ' ' || each == '\t'; };
  while (!cell.empty() && is_space(cell.front())) cell.remove_prefix(1);
  while (!cell.empty() && is_space(cell.back())) cell.remove_suffix(1);
  return cell;
}

struct Cursor {
  std::string_view rest;

  bool take(char wanted) {
    if (rest.empty() || rest.front() != wanted) return false;
    rest.remove_prefix(1);
    return true;
  }

  bool take(std::string_view wanted) {
    if (!rest.starts_with(wanted)) return false;
    rest.remove_prefix(wanted.size());
    return true;
  }

  template <class Predicate>
  std::string_view take_while(Predicate is_wanted) {
    const std::string_view taken(rest.begin(), std::ranges::find_if_not(rest, is_wanted));
    rest.remove_prefix(taken.size());
    return taken;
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
};

}  // namespace hornbeam::bindings
