#include "separated_text.h"

#include "base/error.h"

namespace hornbeam::bindings {
namespace {

constexpr size_t kMostRowMebibytes = 64;
constexpr int64_t kBytesPerTask = 1 << 15;
constexpr size_t kUnclosed = std::string_view::npos, kStrayQuote = kUnclosed - 1;

// Splits the row that starts `text`, whose first line ends at `end`, and returns the row's end.
// A field that starts with a quote, perhaps after spaces, is given from that to the closing one.
size_t split_row(std::string_view text, size_t end, char separator,
                 std::vector<std::string_view>& fields) {
  const auto after_spaces = [&](size_t at) {
    while (at < end && text[at] == ' ') ++at;
    return at;
  };
  fields.clear();
  for (size_t at = 0;; ++at) {
    if (const size_t open = after_spaces(at); open < end && text[open] == '"') {
      for (at = open; at < text.size() && text[at] == '"'; ++at) {
        if ((at = text.find('"', at + 1)) == text.npos) return kUnclosed;
      }
      fields.push_back(text.substr(open, at - open));
      if (at > end) end = std::min(text.find_first_of("\r\n", at), text.size());
      at = after_spaces(at);
      if (at < end && text[at] != separator) return kStrayQuote;
    } else {
      const size_t start = at;
      if (at < end && text[at] != separator) {
        at = std::min(text.substr(0, end).find(separator, at), end);
      }
      fields.emplace_back(text.data() + start, at - start);
    }
    if (at == end) return end;
  }
}

// Without its quotes, and with each doubled one single. It may point into `spare`.
std::string_view cell_of(std::string_view field, std::string& spare) {
  if (!field.starts_with('"')) return field;
  field = field.substr(1, field.size() - 2);
  if (field.find('"') == field.npos) return field;
  spare.clear();
  for (size_t at = 0; at < field.size(); at += field[at] == '"' ? 2 : 1) spare += field[at];
  return spare;
}

}  // namespace

size_t SeparatedText::find_next(char wanted, size_t& known) const {
  if (known <= at_) known = std::min(text_.find(wanted, at_), text_.size());
  return known;
}

bool SeparatedText::pass_row() {
  const std::string_view rest = std::string_view(text_).substr(at_);
  const size_t line_end =
      std::min(find_next('\n', next_feed_), find_next('\r', next_return_)) - at_;
  const bool is_data = line_ > layout_.lines_before_data;
  size_t end = line_end;
  if (is_data && find_next('"', next_quote_) < at_ + end) {
    end = split_row(rest, end, layout_.separator, fields_);
    if (end == kStrayQuote || (end == kUnclosed && has_ended_)) {
      refuse("line ", line_, " has a stray or unclosed quote");
    }
  }
  // The byte after a carriage return says whether that is the whole line break.
  if (rest.empty() || (!has_ended_ && end >= rest.size() - 1)) return false;
  if (is_data) note_row(rest.substr(0, end), line_);
  if (end > line_end) {
    counts_.joined += std::ranges::any_of(fields_, [&](std::string_view field) {
      return field.find_first_of("\r\n") != field.npos &&
             field.find(layout_.separator) != field.npos;
    });
    for (size_t at = line_end; at < end; ++at) {
      line_ += rest[at] == '\n' || (rest[at] == '\r' && rest[at + 1] != '\n');
    }
  }
  at_ += std::min(rest.size(), end + 1 + rest.substr(end).starts_with("\r\n"));
  ++line_;
  return true;
}

void SeparatedText::note_row(std::string_view row, int64_t line) {
  const auto may_be_empty = [&](char each) {
    return each == layout_.separator || each == ' ' || each == '\t' || each == '"';
  };
  if (std::ranges::all_of(row, may_be_empty)) {
    std::vector<std::string_view> fields;
    std::string spare;
    split_row(row, row.size(), layout_.separator, fields);
    if (std::ranges::all_of(fields,
                            [&](auto each) { return trimmed(cell_of(each, spare)).empty(); })) {
      if (fields.size() == 1 && layout_.width > 1) return;
      if (!layout_.keeps_empty_rows) {
        ++counts_.empty;
        return;
      }
    }
  }
  ++counts_.kept;
  rows_.push_back({row, line});
}

bool SeparatedText::find_rows(int64_t most) {
  rows_.clear();
  while (true) {
    while (std::ssize(rows_) < most && pass_row()) {
    }
    if (!rows_.empty() || has_ended_) return !rows_.empty();
    text_.erase(0, at_);
    if (text_.size() >> 20 >= kMostRowMebibytes) {
      refuse("line ", line_, " has a stray or unclosed quote, or over ", kMostRowMebibytes, " MiB");
    }
    at_ = next_feed_ = next_return_ = next_quote_ = 0;
    has_ended_ = !supply_(text_);
  }
}

RowCounts SeparatedText::count() {
  while (find_rows(INT64_MAX)) {
  }
  return counts_;
}

const SeparatedText::Row* SeparatedText::put_rows(std::span<const Row> rows, int64_t first,
                                                  int worker, Block& block) const {
  std::vector<std::string_view> fields;
  fields.reserve(layout_.width);
  std::string spare;
  const std::span columns = block.columns();
  for (const Row& row : rows) {
    split_row(row.text, row.text.size(), layout_.separator, fields);
    while (fields.size() > layout_.width && fields.back().empty()) fields.pop_back();
    if (fields.size() != layout_.width) return &row;
    for (size_t column = 0; column < columns.size(); ++column) {
      block.put(worker, column, first, cell_of(fields[columns[column].position], spare));
    }
    ++first;
  }
  return nullptr;
}

bool SeparatedText::fill(Block& block) {
  for (const Destination& column : block.columns()) {
    if (column.position >= layout_.width) refuse("there is no column ", column.position);
  }
  for (int64_t done = 0; done < block.rows(); done += std::ssize(rows_)) {
    if (!find_rows(block.rows() - done)) return false;
    const int64_t count = std::ssize(rows_);
    const int64_t bytes = rows_.back().text.end() - rows_.front().text.begin();
    // Fewer than eight rows would share the columns' cache lines with other threads.
    const int64_t step = std::max<int64_t>(8, count / (1 + bytes / kBytesPerTask));
    std::vector<const Row*> ragged(divide_up(count, step));
    block.workers().run_ranges(count, step, [&](int64_t begin, int64_t end, int worker) {
      const auto rows = std::span(rows_).subspan(begin, end - begin);
      ragged[begin / step] = put_rows(rows, done + begin, worker, block);
    });
    for (const Row* row : ragged) {
      if (row == nullptr) continue;
      split_row(row->text, row->text.size(), layout_.separator, fields_);
      refuse("line ", row->line, " has ", fields_.size(), " field(s), but the table has ",
             layout_.width, " columns");
    }
  }
  return true;
}

}  // namespace hornbeam::bindings
