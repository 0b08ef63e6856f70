#include "text_rows.h"

#include <cerrno>

#include "base/error.h"
#include "cursor.h"
#include "fields.h"

namespace hornbeam::bindings {
namespace {

constexpr size_t kMostRowMebibytes = 64;
constexpr size_t kBytesOfAGuessedRow = 256, kBytesOfAGuessedField = 16;

void require(bool succeeded, const std::filesystem::path& path) {
  if (succeeded) return;
  throw std::filesystem::filesystem_error("", path, {errno, std::generic_category()});
}

// The bytes of the character that starts `text` and is not ASCII, or 0 if it is unsound.
size_t size_of_character(std::string_view text) {
  constexpr std::array<uint32_t, 5> kLeastOfSize{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return 0;
  uint32_t point = lead & 0x7F >> size;
  for (const char each : text.substr(1, size - 1)) {
    if ((each & 0xC0) != 0x80) return 0;
    point = point << 6 | (each & 0x3F);
  }
  const bool is_surrogate = point >= 0xD800 && point < 0xE000;
  return point >= kLeastOfSize[size] && point <= 0x10FFFF && !is_surrogate ? size : 0;
}

}  // namespace

TextRows::TextRows(std::filesystem::path path, TextLayout layout)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rbe")), layout_(layout) {
  require(file_ != nullptr, path_);
  std::setvbuf(file_.get(), nullptr, _IONBF, 0);
}

void TextRows::read_on(size_t size) {
  if (bytes_.size() < size + kTextSlack) {
    std::vector<char> larger(size + size / 8 + kTextSlack);
    std::ranges::copy(text_, larger.begin());
    for (Row& row : rows_) row.text = {&larger[row.text.data() - text_.data()], row.text.size()};
    bytes_ = std::move(larger);
  }
  const size_t held = text_.size();
  text_ = {bytes_.data(), held + std::fread(&bytes_[held], 1, size - held, file_.get())};
  require(std::ferror(file_.get()) == 0, path_);
  has_ended_ = text_.size() < size;
  next_feed_ = next_return_ = next_quote_ = 0;
}

inline size_t TextRows::find_next(char wanted, size_t& known) const {
  if (known <= at_) known = std::min(text_.find(wanted, at_), text_.size());
  return known;
}

inline size_t TextRows::find_line_end() {
  return std::min(find_next('\n', next_feed_), find_next('\r', next_return_));
}

inline void TextRows::pass_line_break(size_t at) {
  at_ = std::min(text_.size(), at + 1 + text_.substr(at).starts_with("\r\n"));
}

size_t TextRows::pass_quotes(std::string_view rest, size_t line_end, bool& joins) const {
  const size_t end = split_row(rest, line_end, layout_.separator, [&](std::string_view field) {
    joins = joins ||
            (field.end() > rest.begin() + line_end && field.find_first_of("\r\n") != field.npos &&
             field.find(layout_.separator) != field.npos);
  });
  if (end == kStrayQuote || (end == kUnclosed && has_ended_)) {
    refuse("line ", line_, " has a stray or unclosed quote");
  }
  return end;
}

inline void TextRows::note_row(std::string_view row) {
  const auto may_be_empty = [&](char each) {
    return each == layout_.separator || each == ' ' || each == '\t' || each == '"';
  };
  if (std::ranges::all_of(row, may_be_empty)) {
    int64_t fields = 0;
    bool is_empty = true;
    std::string spare;
    split_row(row, row.size(), layout_.separator, [&](std::string_view field) {
      ++fields;
      is_empty = is_empty && trimmed(cell_of(field, spare)).empty();
    });
    if (is_empty && fields == 1 && layout_.width > 1) return;
    if (is_empty && !layout_.keeps_empty_rows) {
      ++counts_.empty;
      return;
    }
  }
  ++counts_.kept;
  rows_.push_back({row, line_});
}

inline bool TextRows::pass_row() {
  const std::string_view rest = text_.substr(at_);
  const size_t line_end = find_line_end() - at_;
  const bool is_data = line_ > layout_.lines_before_data;
  const bool has_quotes = is_data && find_next('"', next_quote_) < at_ + line_end;
  bool joins = false;
  const size_t end = has_quotes ? pass_quotes(rest, line_end, joins) : line_end;
  // The byte after a carriage return says whether that is the whole line break.
  if (rest.empty() || (!has_ended_ && end >= rest.size() - 1)) return false;
  if (is_data) note_row(rest.substr(0, end));
  counts_.joined += joins;
  for (size_t at = line_end; at < end; ++at) {
    line_ += rest[at] == '\n' || (rest[at] == '\r' && rest[at + 1] != '\n');
  }
  pass_line_break(at_ + end);
  ++line_;
  return true;
}

Stretch TextRows::find(int64_t begin, int64_t limit, int64_t line) {
  const bool guesses = line == 0;
  begin -= guesses;  // That byte may end a line.
  const auto span = static_cast<size_t>(limit - begin);
  rows_.clear();
  text_ = {};
  counts_ = {};
  at_ = 0;
  require(std::fseek(file_.get(), begin, SEEK_SET) == 0, path_);
  read_on(span + kBytesOfAGuessedRow + kBytesOfAGuessedField * layout_.width);
  if (guesses) pass_line_break(find_line_end());
  first_ = at_;
  line_ = line = guesses ? layout_.lines_before_data + 1 : line;
  while (at_ < span) {
    if (pass_row()) continue;
    if (has_ended_) break;
    const size_t unfinished = text_.size() - at_;
    if (unfinished >> 20 >= kMostRowMebibytes) {
      refuse("line ", line_, " has a stray or unclosed quote, or over ", kMostRowMebibytes, " MiB");
    }
    read_on(at_ + std::min(2 * unfinished + 1, kMostRowMebibytes << 20));
  }
  const auto offset = [&](size_t at) { return begin + static_cast<int64_t>(at); };
  return {offset(first_), offset(at_), line_ - line, counts_};
}

bool TextRows::is_utf8() const {
  const std::string_view text = text_.substr(first_, at_ - first_);
  char bits = 0;
  for (const char each : text) bits |= each;
  for (size_t at = 0; (bits & 0x80) != 0 && at < text.size();) {
    const uint64_t high_bits = load_word(&text[at]) & 0x8080808080808080;
    at += std::countr_zero(high_bits) / 8;
    if (high_bits == 0 || at >= text.size()) continue;
    const size_t size = size_of_character(text.substr(at));
    if (size == 0) return false;
    at += size;
  }
  return true;
}

}  // namespace hornbeam::bindings
