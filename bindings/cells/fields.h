// Divides a row of CSV or the like into fields.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "decimals.h"

namespace hornbeam::bindings {

// This many bytes after a text must be readable.
inline constexpr size_t kTextSlack = 64;
inline constexpr size_t kUnclosed = std::string_view::npos, kStrayQuote = kUnclosed - 1;

// Finds one byte again and again, further on each time. Fields are too short to repay memchr.
class ByteFinder {
 public:
  ByteFinder(const char* text, char wanted) : text_(text), wanted_(wanted) {}

  // The first from `at`, or else `end`. `at` must be beyond the one before.
  size_t find(size_t at, size_t end) {
    while (true) {
      while (found_ == 0) {
        if (known_end_ >= end) return end;
        found_ = mark(text_ + known_end_);
        known_end_ += kTextSlack;
      }
      // This does not wait for `at`, so the processor can work on several fields at once.
      const size_t place = known_end_ - kTextSlack + std::countr_zero(found_);
      found_ &= found_ - 1;
      if (place >= at) [[likely]]
        return std::min(place, end);
    }
  }

 private:
  uint64_t mark(const char* text) const {
    std::array<char, kTextSlack> matches;
    for (size_t at = 0; at < kTextSlack; ++at) matches[at] = text[at] == wanted_;
    uint64_t bits = 0;
    for (size_t at = 0; at < kTextSlack; at += 8) {
      // The product gathers the low bits of eight bytes in its top one.
      bits |= load_word(&matches[at]) * 0x0102040810204080 >> 56 << at;
    }
    return bits;
  }

  const char* text_;
  char wanted_;
  size_t known_end_ = 0;
  uint64_t found_ = 0;  // A bit for each that is left, of the bytes before known_end_.
};

// Gives `take` each field of the row that starts `text`, whose first line ends at `end`, and
// returns the row's end. A field that starts with a quote, perhaps after spaces, is given from that
// to the closing one.
template <class Take>
size_t split_row(std::string_view text, size_t end, char separator, Take take) {
  const auto after_spaces = [&](size_t at) {
    while (at < end && text[at] == ' ') ++at;
    return at;
  };
  ByteFinder separators(text.data(), separator), quotes(text.data(), '"');
  for (size_t at = 0;; ++at) {
    const bool may_open = text.data()[at] == '"' || text.data()[at] == ' ';
    if (const size_t open = may_open ? after_spaces(at) : end; open < end && text[open] == '"') {
      for (at = open; at < text.size() && text[at] == '"'; ++at) {
        if ((at = quotes.find(at + 1, text.size())) == text.size()) return kUnclosed;
      }
      take(text.substr(open, at - open));
      if (at > end) end = std::min(text.find_first_of("\r\n", at), text.size());
      at = after_spaces(at);
      if (at < end && text[at] != separator) return kStrayQuote;
    } else {
      const size_t start = at;
      at = separators.find(at, end);
      take(std::string_view(text.data() + start, at - start));
    }
    if (at == end) return end;
  }
}

// Without its quotes, and with each doubled one single. It may point into `spare`, and has slack.
inline std::string_view cell_of(std::string_view field, std::string& spare) {
  if (*field.data() != '"' || field.empty()) return field;
  field = field.substr(1, field.size() - 2);
  if (field.find('"') == field.npos) return field;
  spare.clear();
  for (size_t at = 0; at < field.size(); at += field[at] == '"' ? 2 : 1) spare += field[at];
  spare.append(kTextSlack, '\0');
  return {spare.data(), spare.size() - kTextSlack};
}

}  // namespace hornbeam::bindings
