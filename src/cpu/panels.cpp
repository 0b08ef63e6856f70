#include "cpu/panels.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace hornbeam::cpu {
namespace {

constexpr int32_t kByteCodes = 256;
constexpr int64_t kLeastPanelWidth = 4;

std::vector<Bundle> bundle_features(const BinnedMatrix& bins) {
  const auto codes_of = [&](int32_t feature) { return bins.features[feature].used_codes(); };
  std::vector<int32_t> order(bins.features.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int32_t feature) { return codes_of(feature) < 2; });
  std::ranges::stable_sort(order, {}, codes_of);

  // Unfolding a joint tally costs about as much as adding a few hundred rows.
  const bool worth_joining = bins.rows >= 2048;
  std::vector<Bundle> bundles;
  int32_t joint_codes = kByteCodes;
  for (const int32_t feature : order) {
    if (!worth_joining || joint_codes * codes_of(feature) > kByteCodes) {
      bundles.emplace_back();
      joint_codes = 1;
    }
    bundles.back().push_back(feature);
    joint_codes = std::min(kByteCodes, joint_codes * codes_of(feature));
  }
  return bundles;
}

}  // namespace

Panels::Panels(const BinnedMatrix& bins, int least_count, Workers& workers) : bins_(bins) {
  std::vector<Bundle> bundles = bundle_features(bins);
  const auto total = static_cast<int64_t>(bundles.size());
  const int64_t count = std::max(divide_up(total * bins.code_bytes, kPanelBytes),
                                 std::min<int64_t>(least_count, total / kLeastPanelWidth));
  int64_t bytes = 0;
  for (int64_t index = 0; index < count; ++index) {
    Panel& panel = panels_.emplace_back();
    panel.bundles.assign(bundles.begin() + total * index / count,
                         bundles.begin() + total * (index + 1) / count);
    panel.row_shift = static_cast<int>(std::bit_width(panel.bundles.size() * bins.code_bytes - 1));
    panel.first_byte = bytes;
    bytes += bins.padded_rows << panel.row_shift;
  }

  std::vector<int32_t> all(bins.features.size());
  std::iota(all.begin(), all.end(), 0);
  for (const PanelView& whole : view(all)) {
    histogram_cells_ += whole.cells;
    panel_cells_ = std::max(panel_cells_, whole.cells);
  }
  for (const Panel& panel : panels_) {
    int64_t cells = 0;
    for (const Bundle& bundle : panel.bundles) cells += tally_size(bundle);
    tally_cells_ = std::max(tally_cells_, cells);
  }

  constexpr int64_t kRowsPerTask = 8192;
  codes_ = Buffer<uint8_t>(bytes);
  const int64_t ranges = divide_up(bins.padded_rows, kRowsPerTask);
  workers.run(ranges * count, [&](int64_t task, int) {
    const int64_t begin = task / count * kRowsPerTask;
    const int64_t end = std::min(bins.padded_rows, begin + kRowsPerTask);
    if (bins.code_bytes == 1) {
      fill<uint8_t>(panels_[task % count], begin, end);
    } else {
      fill<uint16_t>(panels_[task % count], begin, end);
    }
  });
}

template <class Code>
void Panels::fill(const Panel& panel, int64_t begin, int64_t end) {
  constexpr int64_t kTile = BinnedMatrix::kRowAlignment;
  const int64_t stride = (int64_t{1} << panel.row_shift) / static_cast<int64_t>(sizeof(Code));
  for (int64_t first = begin; first < end; first += kTile) {
    Code* target = reinterpret_cast<Code*>(codes_.data() + panel.first_byte) + first * stride;
    for (const Bundle& bundle : panel.bundles) {
      std::array<Code, kTile> joint{};
      for (const int32_t feature : bundle) {
        const Code* digits = reinterpret_cast<const Code*>(bins_.column(feature)) + first;
        const auto radix = static_cast<Code>(bins_.features[feature].used_codes());
        for (int64_t i = 0; i < kTile; ++i) {
          joint[i] = static_cast<Code>(joint[i] * radix + digits[i]);
        }
      }
#pragma GCC unroll 8
      for (int64_t i = 0; i < kTile; ++i) target[i * stride] = joint[i];
      ++target;
    }
  }
}

int32_t Panels::tally_size(const Bundle& bundle) const {
  const int32_t codes = bins_.features[bundle.front()].used_codes();
  return std::max(kByteCodes, static_cast<int32_t>(round_up(codes, kCellGroup)));
}

std::vector<PanelView> Panels::view(std::span<const int32_t> features) const {
  std::vector<bool> used(bins_.features.size());
  for (const int32_t feature : features) used[feature] = true;

  std::vector<PanelView> views;
  int64_t first_cell = 0;
  for (const Panel& panel : panels_) {
    PanelView view;
    view.codes = codes_.data() + panel.first_byte;
    view.row_shift = panel.row_shift;
    view.code_bytes = bins_.code_bytes;
    view.first_cell = first_cell;
    int32_t tally_cell = 0;
    for (size_t position = 0; position < panel.bundles.size(); ++position) {
      const Bundle& bundle = panel.bundles[position];
      if (std::ranges::none_of(bundle, [&](int32_t feature) { return used[feature]; })) continue;
      view.positions[view.width] = static_cast<uint8_t>(position);
      view.tally_cells[view.width++] = tally_cell;
      int32_t place = 1;
      for (const int32_t feature : bundle) place *= bins_.features[feature].used_codes();
      for (const int32_t feature : bundle) {
        const FeatureCodes& codes = bins_.features[feature];
        place /= codes.used_codes();
        view.features.push_back({used[feature] ? feature : -1, codes.value_bins, codes.used_codes(),
                                 place, tally_cell, static_cast<int32_t>(view.cells)});
        if (used[feature]) view.cells += round_up(codes.value_bins, kCellGroup);
      }
      tally_cell += tally_size(bundle);
    }
    first_cell += view.cells;
    if (view.width > 0) views.push_back(std::move(view));
  }
  return views;
}

}  // namespace hornbeam::cpu
