// Finds the rows in a stretch of a UTF-8 file of CSV or the like.
#pragma once

#include <span>
#include <vector>

#include "base/file.h"

namespace hornbeam::bindings {

struct TextLayout {
  char separator;
  size_t width;
  int64_t lines_before_data;
  bool keeps_empty_rows;
};

struct RowCounts {
  int64_t kept = 0;
  int64_t empty = 0;   // And not kept. Those without separators are no rows.
  int64_t joined = 0;  // With quotes around both a separator and a line break.
};

// Whole lines and rows, between two offsets in the file.
struct Stretch {
  int64_t begin = 0, end = 0;
  int64_t lines = 0;
  RowCounts counts;
};

// One thread's own.
class TextRows {
 public:
  struct Row {
    std::string_view text;  // It has slack.
    int64_t line;
  };

  TextRows(std::filesystem::path path, TextLayout layout);

  // Of the rows that start from `begin` and before `limit`. The first is numbered `line`.
  // If that is 0, `begin` may be within a line, and the next one is taken to start a row of data.
  Stretch find(int64_t begin, int64_t limit, int64_t line);

  // These are of the last stretch.
  std::span<const Row> rows() const { return rows_; }
  bool is_utf8() const;

 private:
  // Until the text has that size. The rows so far move with it.
  void read_on(size_t size);
  size_t find_next(char wanted, size_t& known) const;
  size_t find_line_end();
  void pass_line_break(size_t at);
  // Returns false if the text at hand ends too soon.
  bool pass_row();
  size_t pass_quotes(std::string_view rest, size_t line_end, bool& joins) const;
  void note_row(std::string_view row);

  std::filesystem::path path_;
  File file_;
  TextLayout layout_;
  std::vector<char> bytes_;
  std::string_view text_;
  bool has_ended_ = false;
  size_t first_ = 0, at_ = 0;
  size_t next_feed_ = 0, next_return_ = 0, next_quote_ = 0;  // Stale unless beyond at_.
  int64_t line_ = 1;
  std::vector<Row> rows_;
  RowCounts counts_;
};

}  // namespace hornbeam::bindings
