#pragma once

#include <span>
#include <vector>

#include "backend/passes.h"
#include "cuda/station.h"

namespace hornbeam::cuda {

// Where a node's rows are in the row lists.
struct RowRange {
  int32_t first_row = 0;
  int32_t rows = 0;
  int32_t depth = 0;
};

// Builds a cluster member's histograms, as many at a time as Tuning::wanted_bytes allows.
class HistogramBuilder {
 public:
  explicit HistogramBuilder(Station& station) : station_(station) {}

  // `ranges` are by node.
  void build(const HistogramLayout& layout, std::span<const WantedHistogram> wanted,
             std::span<const RowRange> ranges, Workers& workers);

 private:
  void adopt(const HistogramLayout& layout);
  std::vector<FeatureCells> place_features(const HistogramLayout& layout,
                                           std::span<const FeatureGroup> groups);
  void build_some(std::span<const WantedHistogram> wanted, std::span<const RowRange> ranges,
                  Workers& workers);
  int64_t cell_words() const { return station_.desk.tree.rules.wide ? 2 : 1; }

  Station& station_;
  // The layout that the panels are packed for, which often serves tree after tree.
  std::vector<int32_t> features_;
  std::vector<int64_t> first_cells_;
  int64_t slot_cells_ = 0;
  HistogramOrder order_;
  DeviceArray<FeatureGroup> groups_;
  DeviceArray<FeatureCells> feature_cells_;
  DeviceArray<uint8_t> panels_;
  DeviceArray<Sums> totals_;
  DeviceArray<Expansion> expansions_;
  DeviceArray<WideCell> slots_;
  DeviceArray<int64_t> words_;
};

}  // namespace hornbeam::cuda
