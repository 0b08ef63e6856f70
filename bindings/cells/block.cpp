#include "block.h"

#include "base/error.h"

namespace hornbeam::bindings {

int64_t Dictionary::code_of(std::string_view word) {
  if (2 * size() >= std::ssize(slots_)) grow();
  const auto hash = static_cast<uint32_t>(std::hash<std::string_view>()(word));
  for (size_t place = hash;; ++place) {
    Slot& slot = slots_[place & (slots_.size() - 1)];
    if (slot.code < 0) {
      slot = {hash, static_cast<int32_t>(size())};
      starts_.push_back(text_.append(word).size());
      return slot.code;
    }
    if (slot.hash == hash && (*this)[slot.code] == word) return slot.code;
  }
}

void Dictionary::grow() {
  if (size() > INT32_MAX / 2) refuse("a column has over a billion distinct values");
  std::vector<Slot> slots(std::max<size_t>(32, 2 * slots_.size()));
  for (const Slot& slot : slots_) {
    if (slot.code < 0) continue;
    size_t place = slot.hash;
    while (slots[place & (slots.size() - 1)].code >= 0) ++place;
    slots[place & (slots.size() - 1)] = slot;
  }
  slots_ = std::move(slots);
}

void Findings::note(Spelling spelling, int64_t row, std::string_view cell) {
  first_rows[static_cast<size_t>(spelling)] = row;
  examples[static_cast<size_t>(spelling)] = trimmed(cell);
}

Block::Block(std::vector<Destination> columns, int64_t rows, const Speller& speller,
             Workers& workers)
    : columns_(std::move(columns)),
      rows_(rows),
      speller_(speller),
      workers_(workers),
      found_(workers.size(), std::vector<Findings>(columns_.size())) {}

std::vector<Findings> Block::finish() {
  constexpr int64_t kLeastSharedRows = 1 << 14;
  workers_.run_if(rows_ >= kLeastSharedRows, std::ssize(columns_), [&](int64_t column, int) {
    if (columns_[column].codes != nullptr) return merge_words(column);
    Findings& merged = found_[0][column];
    for (const std::vector<Findings>& others : found_) {
      const Findings& other = others[column];
      for (size_t spelling = 0; spelling < kSpellingNames.size(); ++spelling) {
        if (const int64_t row = other.first_rows[spelling]; row < merged.first_rows[spelling]) {
          merged.note(static_cast<Spelling>(spelling), row, other.examples[spelling]);
        }
      }
    }
  });
  return std::move(found_[0]);
}

void Block::merge_words(size_t column) {
  Dictionary& merged = found_[0][column].words;
  std::vector<std::vector<int64_t>> new_codes(found_.size());
  for (size_t worker = 0; worker < found_.size(); ++worker) {
    const Dictionary& own = found_[worker][column].words;
    for (int64_t code = 0; code < own.size(); ++code) {
      new_codes[worker].push_back(worker == 0 ? code : merged.code_of(own[code]));
    }
  }
  for (int64_t& code : std::span(columns_[column].codes, rows_)) {
    code = new_codes[code & ((1 << kWorkerBits) - 1)][code >> kWorkerBits];
  }
}

}  // namespace hornbeam::bindings
