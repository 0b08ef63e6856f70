#include "cuda/histogram_builder.h"

#include <algorithm>

#include "cuda/feature_groups.h"

namespace hornbeam::cuda {

void HistogramBuilder::build(const HistogramLayout& layout, std::span<const WantedHistogram> wanted,
                             std::span<const RowRange> ranges, Workers& workers) {
  if (wanted.empty() || layout.features.empty()) return;
  if (!std::ranges::equal(layout.features, features_) ||
      !std::ranges::equal(layout.first_cells, first_cells_)) {
    adopt(layout);
  }
  const Tuning& tuning = station_.tuning;
  const int64_t bytes = (slot_cells_ + order_.layout_cells) * cell_words() * 8;
  const size_t at_once = std::clamp<int64_t>(tuning.wanted_bytes / bytes, 1, tuning.expansions);
  for (size_t first = 0; first < wanted.size(); first += at_once) {
    build_some(wanted.subspan(first, std::min(at_once, wanted.size() - first)), ranges, workers);
  }
}

void HistogramBuilder::adopt(const HistogramLayout& layout) {
  features_.clear();
  const std::vector<FeatureGroup> groups = group_features(station_.problem(), layout.features);
  order_.features = station_.send(feature_cells_, place_features(layout, groups));
  order_.feature_count = static_cast<int32_t>(layout.features.size());
  order_.layout_cells = layout.first_cells.back();

  Sizes& sizes = station_.capacity.demand.sizes;
  sizes.groups = std::ssize(groups);
  sizes.codes = groups.empty() ? 0 : groups.front().codes;
  station_.wave.batch.groups = station_.send(groups_, groups);
  station_.wave.panels = {station_.room(panels_, station_.capacity.panel_bytes())};
  Desk& desk = station_.desk;
  desk.tree.plan.groups = desk.plan.groups = static_cast<int32_t>(groups.size());
  if (!groups.empty()) {
    desk.plan.packs_panels = true;
    station_.send_desk();
    launch_pack_panels(station_.launcher());
  }
  first_cells_.assign(layout.first_cells.begin(), layout.first_cells.end());
  features_.assign(layout.features.begin(), layout.features.end());
}

std::vector<FeatureCells> HistogramBuilder::place_features(const HistogramLayout& layout,
                                                           std::span<const FeatureGroup> groups) {
  const BinnedMatrix& bins = station_.problem().training_set().bins;
  std::vector<FeatureCells> places(layout.features.size());
  slot_cells_ = lines_of(groups) * kGroupFeatures;
  order_.stored = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    const int32_t feature = layout.features[i];
    const FeatureCodes& codes = bins.features[feature];
    FeatureCells& place = places[i];
    place.first_in_layout = layout.first_cells[i];
    place.layout_cells = static_cast<int32_t>(layout.first_cells[i + 1] - layout.first_cells[i]);
    place.value_bins = codes.value_bins;
    place.zero_code = codes.is_sparse() ? codes.zero_code : -1;
    place.first_stored = place.end_stored = order_.stored;
    if (!codes.is_sparse()) continue;
    place.first_in_slot = std::exchange(slot_cells_, slot_cells_ + codes.value_bins + 1);
    place.first_stored = bins.sparse.starts[feature];
    order_.stored = place.end_stored = bins.sparse.starts[feature + 1];
  }
  const bool has_sparse = slot_cells_ > lines_of(groups) * kGroupFeatures;
  order_.totals = has_sparse ? station_.room(totals_, kMaxExpansions) : nullptr;
  for (const FeatureGroup& group : groups) {
    for (int column = 0; column < kGroupFeatures && group.features[column] >= 0; ++column) {
      const auto found = std::ranges::lower_bound(layout.features, group.features[column]);
      places[found - layout.features.begin()].first_in_slot =
          group.first_line * kGroupFeatures + column;
    }
  }
  return places;
}

void HistogramBuilder::build_some(std::span<const WantedHistogram> wanted,
                                  std::span<const RowRange> ranges, Workers& workers) {
  const auto count = static_cast<int32_t>(wanted.size());
  const int64_t words = order_.layout_cells * cell_words();
  Wave wave = station_.wave;
  wave.max_expansions = count;
  wave.slot_cells = divide_up(slot_cells_ * cell_words(), 2);
  wave.histograms = {station_.room(slots_, count * wave.slot_cells)};
  order_.words = station_.room(words_, count * words);
  std::vector<Expansion> expansions;
  for (int32_t slot = 0; slot < count; ++slot) {
    const RowRange range = ranges[wanted[slot].node];
    expansions.push_back({.placed = static_cast<uint32_t>(range.rows),
                          .child_depth = range.depth,
                          .first_row = range.first_row,
                          .rows = range.rows,
                          .new_slot = slot,
                          .open_sides = 1});
  }
  wave.expansions = {station_.send(expansions_, expansions)};
  Tree& tree = station_.desk.tree;
  tree.expansions = count;
  station_.send_desk();
  tree.first_label += count;

  const Launcher launcher = station_.launcher(wave);
  station_.stream().zero(slots_.data(), count * wave.slot_cells);
  if (tree.plan.groups > 0) launch_histograms(launcher);
  if (order_.totals != nullptr) {
    station_.stream().zero(order_.totals, count);
    launch_sparse_histograms(launcher, order_);
  }
  launch_export_cells(launcher, order_);
  station_.ferry.fetch(order_.words, count * words, [&](std::span<const int64_t> built) {
    for (int32_t i = 0; i < count; ++i) std::copy_n(&built[i * words], words, wanted[i].words);
  });
  station_.ferry.wait(workers);
}

}  // namespace hornbeam::cuda
