// Divides CSV and the like into rows, on one thread, and those into cells, on all.
#pragma once

#include <functional>

#include "block.h"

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

class SeparatedText : public RowSource {
 public:
  // Appends the next piece of the text, or returns false at its end.
  using Supply = std::function<bool(std::string& text)>;

  SeparatedText(Supply supply, TextLayout layout) : supply_(std::move(supply)), layout_(layout) {}

  bool fill(Block& block) override;
  // Reads to the end, but does not check the rows' widths.
  RowCounts count();

 private:
  struct Row {
    std::string_view text;
    int64_t line;
  };

  // Those that the text at hand holds whole, up to `most`. Returns false if the file has none left.
  bool find_rows(int64_t most);
  // Returns false if the text at hand ends too soon.
  bool pass_row();
  void note_row(std::string_view row, int64_t line);
  size_t find_next(char wanted, size_t& known) const;
  // Returns the first that has too many or too few fields, or null.
  const Row* put_rows(std::span<const Row> rows, int64_t first, int worker, Block& block) const;

  Supply supply_;
  TextLayout layout_;
  std::string text_;
  bool has_ended_ = false;
  size_t at_ = 0;
  size_t next_feed_ = 0, next_return_ = 0, next_quote_ = 0;  // Stale unless beyond at_.
  int64_t line_ = 1;
  std::vector<Row> rows_;
  std::vector<std::string_view> fields_;
  RowCounts counts_;
};

}  // namespace hornbeam::bindings
