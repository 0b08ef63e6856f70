#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.h"

namespace hornbeam::cpu {

// Whole-node histograms, kept so that a child can be subtracted from its parent. Their memory is
// bounded: a node that gets none has both of its children built from rows.
class HistogramPool {
 public:
  explicit HistogramPool(int64_t budget_bytes) : budget_bytes_(budget_bytes) {}

  // Takes every histogram back.
  void reset(int64_t words) {
    if (words > words_) all_.clear();
    words_ = std::max(words, words_);
    free_.clear();
    for (auto histogram = all_.rbegin(); histogram != all_.rend(); ++histogram) {
      free_.push_back(histogram->data());
    }
  }

  // Uninitialised, or null if the budget is spent.
  int64_t* take() {
    if (free_.empty()) {
      const auto bytes = (std::ssize(all_) + 1) * words_ * static_cast<int64_t>(sizeof(int64_t));
      return bytes > budget_bytes_ ? nullptr : all_.emplace_back(words_).data();
    }
    int64_t* histogram = free_.back();
    free_.pop_back();
    return histogram;
  }

  void give_back(int64_t* histogram) {
    if (histogram != nullptr) free_.push_back(histogram);
  }

 private:
  int64_t budget_bytes_;
  int64_t words_ = 0;
  std::vector<Buffer<int64_t>> all_;
  std::vector<int64_t*> free_;
};

}  // namespace hornbeam::cpu
