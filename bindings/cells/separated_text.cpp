#include "separated_text.h"

#include <atomic>
#include <optional>

#include "base/error.h"
#include "fields.h"

namespace hornbeam::bindings {
namespace {

constexpr int64_t kStretchesPerWave = 1024;  // So that a fault is reported before the file's end.
// Rows are split a tile at a time, and then put column by column.
constexpr size_t kFieldsPerTile = 1024, kLeastTileRows = 16;

}  // namespace

// Each thread guesses that the first line of its stretch starts a row. A wrong guess shows when the
// stretches are joined, and then that stretch is read again.
TextIndex::TextIndex(std::filesystem::path path, TextLayout layout, int64_t start,
                     int64_t stretch_bytes, Workers& workers)
    : path_(std::move(path)), layout_(layout) {
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path_));
  const int64_t stretches = divide_up(size - start, stretch_bytes);
  const auto edge = [&](int64_t index) { return std::min(size, start + index * stretch_bytes); };
  std::vector<std::unique_ptr<TextRows>> readers(workers.size());
  const auto find = [&](int worker, int64_t begin, int64_t limit, int64_t line) {
    if (!readers[worker]) readers[worker] = std::make_unique<TextRows>(open());
    const Stretch found = readers[worker]->find(begin, limit, line);
    return readers[worker]->is_utf8() ? std::optional(found) : std::nullopt;
  };
  int64_t at = start, line = 1;
  for (int64_t first = 0; first < stretches; first += kStretchesPerWave) {
    std::vector<std::optional<Stretch>> guesses(std::min(kStretchesPerWave, stretches - first));
    workers.run(std::ssize(guesses), [&](int64_t task, int worker) {
      const int64_t index = first + task;
      try {
        guesses[task] = find(worker, edge(index), edge(index + 1), index == 0 ? 1 : 0);
      } catch (const std::invalid_argument&) {
        // If the guess was right, the second reading throws this with the true line.
      }
    });
    for (int64_t index = first; index < first + std::ssize(guesses); ++index) {
      if (at >= edge(index + 1)) continue;
      workers.check_interrupt();
      std::optional<Stretch>& found = guesses[index - first];
      if (!found || found->begin != at || (index > 0 && line <= layout_.lines_before_data)) {
        found = find(0, at, edge(index + 1), line);
      }
      if (!found) {
        is_utf8_ = false;
        return;
      }
      if (found->counts.kept > 0) entries_.push_back({at, found->end, line, counts_.kept});
      at = found->end;
      line += found->lines;
      counts_.kept += found->counts.kept;
      counts_.empty += found->counts.empty;
      counts_.joined += found->counts.joined;
    }
  }
}

std::span<const TextIndex::Entry> TextIndex::entries(int64_t first, int64_t end) const {
  if (first >= end) return {};
  return {std::ranges::upper_bound(entries_, first, {}, &Entry::row) - 1,
          std::ranges::lower_bound(entries_, end, {}, &Entry::row)};
}

SeparatedText::RaggedRow SeparatedText::put_rows(std::span<const TextRows::Row> rows, int64_t first,
                                                 int worker, Block& block) {
  const size_t width = index_.layout().width;
  const char separator = index_.layout().separator;
  const size_t most_rows = std::max(kLeastTileRows, kFieldsPerTile / width);
  const auto step = static_cast<size_t>(
      divide_up(std::ssize(rows), std::max<int64_t>(1, rows.size() / most_rows)));
  std::vector<std::string_view>& fields = desks_[worker]->fields;
  fields.resize(std::max(fields.size(), step * width));
  std::string spare;
  for (size_t done = 0; done < rows.size(); done += step) {
    const std::span tile = rows.subspan(done, std::min(step, rows.size() - done));
    std::string_view* own = fields.data();
    for (const TextRows::Row& row : tile) {
      size_t count = 0;
      bool has_extra = false;
      split_row(row.text, row.text.size(), separator, [&](std::string_view field) {
        if (count < width) {
          own[count] = field;
        } else {
          has_extra = has_extra || !field.empty();
        }
        ++count;
      });
      if (count < width || has_extra) return {row.line, count};
      own += width;
    }
    for (size_t column = 0; column < block.columns().size(); ++column) {
      const std::string_view* top = &fields[block.columns()[column].position];
      block.put<true>(worker, column, first + static_cast<int64_t>(done), std::ssize(tile),
                      [&, top, width](int64_t row) { return cell_of(top[row * width], spare); });
    }
  }
  return {};
}

bool SeparatedText::fill(Block& block) {
  const size_t width = index_.layout().width;
  for (const Destination& column : block.columns()) {
    if (column.position >= width) refuse("there is no column ", column.position);
  }
  const int64_t first = done_, end = done_ += block.rows();
  if (end > index_.counts().kept) return false;
  const std::span entries = index_.entries(first, end);
  desks_.resize(block.workers().size());
  std::vector<RaggedRow> ragged(block.workers().size());
  std::atomic<int64_t> filled = 0;
  block.workers().run(std::ssize(entries), [&](int64_t task, int worker) {
    const TextIndex::Entry& entry = entries[task];
    if (entry.line > ragged[worker].line) return;
    if (!desks_[worker]) desks_[worker] = std::make_unique<Desk>(Desk{index_.open()});
    TextRows& text = desks_[worker]->text;
    const int64_t found = text.find(entry.begin, entry.end, entry.line).counts.kept;
    // A file that has changed must not make two threads share a row.
    const int64_t limit = task + 1 < std::ssize(entries) ? entries[task + 1].row : end;
    const int64_t from = std::max(first, entry.row), to = std::min(limit, entry.row + found);
    if (from >= to) return;
    const std::span rows = text.rows().subspan(from - entry.row, to - from);
    const RaggedRow own = put_rows(rows, from - first, worker, block);
    if (own.line < ragged[worker].line) ragged[worker] = own;
    filled += to - from;
  });
  if (const RaggedRow row = std::ranges::min(ragged, {}, &RaggedRow::line); row.fields > 0) {
    refuse("line ", row.line, " has ", row.fields, " field(s), but the table has ", width,
           " columns");
  }
  return filled == block.rows();
}

}  // namespace hornbeam::bindings
