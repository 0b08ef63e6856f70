// The training set's sparse codes by row, laid out for adding up histograms.
#pragma once

#include <vector>

#include "base/workers.h"
#include "data/dataset.h"

namespace hornbeam::cpu {

// A feature has a cell for each code but its zero_code, in three runs: the codes below it, rising;
// those above it, falling; and the missing code. So a running sum within one of the first two runs
// is always one side of a split. If the zero_code is the missing code, the first run is the only
// one, and the sums from either of its ends are sides.
enum class Run : uint32_t { kBelow, kAbove, kMissing };

struct StripFeature {
  int32_t feature = 0;
  uint32_t first_cell = 0;
  FeatureCodes codes;
  std::span<const uint32_t> rows;  // Those whose code is not the zero_code.
  const uint16_t* row_codes = nullptr;

  uint32_t cell_of(int32_t code) const {
    const bool above = code > codes.zero_code && code < codes.value_bins;
    const int32_t mirrored = codes.zero_code + codes.value_bins - 1 - code;
    return first_cell + (above ? mirrored : code - (code == codes.value_bins ? 1 : 0));
  }
  int32_t code_of(uint32_t cell) const {
    const auto offset = static_cast<int32_t>(cell - first_cell);
    if (offset < codes.zero_code) return offset;
    return offset == codes.value_bins - 1 ? codes.value_bins
                                          : codes.zero_code + codes.value_bins - 1 - offset;
  }
};

// Some sparse features, which one task tallies.
struct Strip {
  std::vector<StripFeature> features;
  std::vector<uint32_t> runs;  // For each cell: four times its feature's index, plus its Run.
  Buffer<uint32_t> row_starts;
  Buffer<uint32_t> row_cells;
  bool has_two_ended_runs = false;

  int64_t cells() const { return std::ssize(runs); }
  int64_t entries() const { return row_cells.size(); }
};

std::vector<Strip> make_strips(std::span<const StripFeature> features, int64_t rows,
                               int least_count, Workers& workers);

}  // namespace hornbeam::cpu
