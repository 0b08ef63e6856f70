// Reads CSV and the like on all threads, each of which takes stretches of the file.
#pragma once

#include "block.h"
#include "text_rows.h"

namespace hornbeam::bindings {

// Where a file's rows lie.
class TextIndex {
 public:
  struct Entry {
    int64_t begin, end;
    int64_t line, row;  // The first.
  };

  // Reads the file from the offset `start`, but does not check the rows' widths.
  TextIndex(std::filesystem::path path, TextLayout layout, int64_t start, int64_t stretch_bytes,
            Workers& workers);

  // If not, the rest is unfinished.
  bool is_utf8() const { return is_utf8_; }
  RowCounts counts() const { return counts_; }
  const TextLayout& layout() const { return layout_; }
  // Those that hold the rows from `first` and before `end`.
  std::span<const Entry> entries(int64_t first, int64_t end) const;
  TextRows open() const { return {path_, layout_}; }

 private:
  std::filesystem::path path_;
  TextLayout layout_;
  std::vector<Entry> entries_;
  RowCounts counts_;
  bool is_utf8_ = true;
};

class SeparatedText : public RowSource {
 public:
  // The index must outlive this.
  explicit SeparatedText(const TextIndex& index) : index_(index) {}

  bool fill(Block& block) override;

 private:
  // What a thread reuses.
  struct Desk {
    TextRows text;
    std::vector<std::string_view> fields;
  };
  struct RaggedRow {
    int64_t line = INT64_MAX;
    size_t fields = 0;
  };

  // Stops at a row that has too many or too few fields.
  RaggedRow put_rows(std::span<const TextRows::Row> rows, int64_t first, int worker, Block& block);

  const TextIndex& index_;
  int64_t done_ = 0;  // Rows.
  std::vector<std::unique_ptr<Desk>> desks_;
};

}  // namespace hornbeam::bindings
