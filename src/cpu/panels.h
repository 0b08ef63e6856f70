// The training set's codes by row, laid out for adding up histograms.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/workers.h"
#include "cpu/bundles.h"

namespace hornbeam::cpu {

inline constexpr int kPanelBytes = 32;
// A cache line between two tallies. Without it, a code that is common in many features, such as the
// missing one, has more lines in one cache set than the set holds, and costs up to nine times as
// much.
inline constexpr int kTallyGap = 8;
inline constexpr int kByteTallyCells = 256 + kTallyGap;

// A few bundles' codes for every row. Their tally stays in the nearest caches.
struct Panel {
  std::vector<Bundle> bundles;
  int32_t row_shift = 0;  // A row takes 2^row_shift bytes.
  int64_t first_byte = 0;
};

// The part of a panel that one tree uses.
struct PanelView {
  const uint8_t* codes = nullptr;
  int32_t row_shift = 0;
  int32_t code_bytes = 1;
  int32_t width = 0;                               // The bundles in use.
  std::array<uint8_t, kPanelBytes> positions{};    // Of their codes in a row.
  std::array<int32_t, kPanelBytes> tally_cells{};  // kByteTallyCells apart for one-byte codes.
  std::vector<TallyDigit> digits;
  std::vector<HistogramFeature> features;
  int64_t first_cell = 0;  // In a node's histogram.
  int64_t cells = 0;
};

class Panels {
 public:
  // Makes at least `least_count` panels, where there are enough features to share out.
  Panels(const BinnedMatrix& bins, std::vector<Bundle> bundles, int least_count, Workers& workers);

  // Panels with none of the features are left out.
  std::vector<PanelView> view(std::span<const int32_t> features) const;

  int64_t bytes() const { return codes_.size(); }

  // Upper bounds, for any view.
  int64_t histogram_cells() const { return histogram_cells_; }
  int64_t panel_cells() const { return panel_cells_; }
  int64_t tally_cells() const { return tally_cells_; }

 private:
  template <class Code>
  void fill(const Panel& panel, int64_t begin, int64_t end);
  void add_bundle(const Bundle& bundle, const std::vector<bool>& used, PanelView& view) const;

  const BinnedMatrix& bins_;
  std::vector<Panel> panels_;
  Buffer<uint8_t> codes_;
  int64_t histogram_cells_ = 0;
  int64_t panel_cells_ = 0;
  int64_t tally_cells_ = 0;
};

}  // namespace hornbeam::cpu
