// Some rows of some of a data file's columns, which several threads fill.
#pragma once

#include <span>

#include "base/workers.h"
#include "spelling.h"

namespace hornbeam::bindings {

// Numbers distinct texts from zero.
class Dictionary {
 public:
  int64_t code_of(std::string_view word);
  int64_t size() const { return std::ssize(starts_) - 1; }
  std::string_view operator[](int64_t code) const {
    return std::string_view(text_).substr(starts_[code], starts_[code + 1] - starts_[code]);
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t code = -1;
  };
  void grow();

  std::string text_;
  std::vector<size_t> starts_{0};
  std::vector<Slot> slots_;
};

// One of `values` and `codes` has a place for each row.
struct Destination {
  size_t position;  // Among the source's columns.
  char mark;        // The decimal mark of unsure numbers.
  double* values;
  int64_t* codes;
};

// What a column held.
struct Findings {
  static constexpr int64_t kNever = INT64_MAX;

  Findings() { first_rows.fill(kNever); }
  void note(Spelling spelling, int64_t row, std::string_view cell);

  // For values: the first cell of each spelling. After a word, the rest may not have been read.
  std::array<int64_t, kSpellingNames.size()> first_rows{};
  std::array<std::string, kSpellingNames.size()> examples;
  Dictionary words;  // For codes, in no fixed order.
};

class Block {
 public:
  Block(std::vector<Destination> columns, int64_t rows, const Speller& speller, Workers& workers);

  std::span<const Destination> columns() const { return columns_; }
  int64_t rows() const { return rows_; }
  Workers& workers() const { return workers_; }

  // Puts cell_at(0) and so on in `count` rows from `first`. If the cells have slack, kCellSlack
  // bytes after each may be read.
  template <bool kHaveSlack, class CellAt>
  [[gnu::noinline]] void put(int worker, size_t column, int64_t first, int64_t count,
                             CellAt cell_at) {
    const Destination destination = columns_[column];
    Findings& found = found_[worker][column];
    if (column + 1 < columns_.size()) prefetch(columns_[column + 1], first, count);
    if (destination.codes != nullptr) {
      for (int64_t row = 0; row < count; ++row) {
        destination.codes[first + row] = found.words.code_of(cell_at(row)) << kWorkerBits | worker;
      }
      return;
    }
    if (found.first_rows.back() != Findings::kNever) return;
    for (int64_t row = first; row < first + count; ++row) {
      const std::string_view cell = cell_at(row - first);
      const auto [spelling, value] = kHaveSlack ? speller_.read_with_slack(cell, destination.mark)
                                                : speller_.read(cell, destination.mark);
      destination.values[row] = value;
      if (row < found.first_rows[static_cast<size_t>(spelling)]) found.note(spelling, row, cell);
    }
  }

  // Once every cell has been put. It makes the threads' codes agree.
  std::vector<Findings> finish();

 private:
  static constexpr int kWorkerBits = 16;
  // In a wide table, each column's few rows are too short a run for the processor to foresee.
  static void prefetch(const Destination& column, int64_t first, int64_t count) {
    constexpr int64_t kRowsPerLine = 8, kMostRows = 64;
    if (column.values == nullptr) return;
    for (int64_t row = 0; row < std::min(count, kMostRows); row += kRowsPerLine) {
      __builtin_prefetch(column.values + first + row, 1);
    }
  }
  void merge_words(size_t column);

  std::vector<Destination> columns_;
  int64_t rows_;
  const Speller& speller_;
  Workers& workers_;
  std::vector<std::vector<Findings>> found_;  // By worker and column.
};

// A file's rows, from the first to the last.
class RowSource {
 public:
  virtual ~RowSource() = default;
  // With the next rows. Returns false if there are too few.
  virtual bool fill(Block& block) = 0;
};

}  // namespace hornbeam::bindings
