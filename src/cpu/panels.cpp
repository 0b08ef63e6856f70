#include "cpu/panels.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/scratch.h"

namespace hornbeam::cpu {
namespace {

constexpr int32_t kByteCodes = 256;
constexpr int64_t kLeastPanelWidth = 4;

constexpr int64_t kTile = BinnedMatrix::kRowAlignment;

int32_t tally_size(const Bundle& bundle) {
  return std::max(kByteCodes, static_cast<int32_t>(round_up(bundle.front().radix, kCellGroup))) +
         kTallyGap;
}

bool uses(const Digit& digit, const std::vector<bool>& used) {
  return std::ranges::any_of(digit.members, [&](const Member& own) { return used[own.feature]; });
}

template <class Code>
std::array<Code, kTile> joint_codes(const BinnedMatrix& bins, const Bundle& bundle, int64_t first) {
  std::array<Code, kTile> joint{};
  for (const Digit& digit : bundle) {
    for (Code& code : joint) code = static_cast<Code>(code * static_cast<Code>(digit.radix));
    for (const Member& member : digit.members) {
      const Code* codes = reinterpret_cast<const Code*>(bins.column(member.feature)) + first;
      if (!digit.is_shared()) {
        for (int64_t i = 0; i < kTile; ++i) joint[i] = static_cast<Code>(joint[i] + codes[i]);
        continue;
      }
      const auto usual = static_cast<Code>(member.usual_code);
      const auto first_value = static_cast<Code>(member.first_value);
      for (int64_t i = 0; i < kTile; ++i) {
        const auto value = static_cast<Code>(first_value + codes[i] - (codes[i] > usual ? 1 : 0));
        joint[i] = static_cast<Code>(joint[i] + (codes[i] == usual ? 0 : value));
      }
    }
  }
  return joint;
}

}  // namespace

Panels::Panels(const BinnedMatrix& bins, std::vector<Bundle> bundles, int least_count,
               Workers& workers)
    : bins_(bins) {
  const auto total = static_cast<int64_t>(bundles.size());
  const int64_t count = std::max(divide_up(total * bins.code_bytes, kPanelBytes),
                                 std::min<int64_t>(least_count, total / kLeastPanelWidth));
  int64_t bytes = 0;
  for (int64_t index = 0; index < count; ++index) {
    Panel& panel = panels_.emplace_back();
    std::move(bundles.begin() + total * index / count,
              bundles.begin() + total * (index + 1) / count, std::back_inserter(panel.bundles));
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
  codes_ = allocate_codes(bytes, count);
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
  const int64_t stride = (int64_t{1} << panel.row_shift) / static_cast<int64_t>(sizeof(Code));
  for (int64_t first = begin; first < end; first += kTile) {
    Code* target = reinterpret_cast<Code*>(codes_.data() + panel.first_byte) + first * stride;
    for (const Bundle& bundle : panel.bundles) {
      const std::array<Code, kTile> joint = joint_codes<Code>(bins_, bundle, first);
#pragma GCC unroll 8
      for (int64_t i = 0; i < kTile; ++i) target[i * stride] = joint[i];
      ++target;
    }
  }
}

void Panels::add_bundle(const Bundle& bundle, const std::vector<bool>& used,
                        PanelView& view) const {
  int32_t place = 1;
  for (const Digit& digit : bundle) place *= digit.radix;
  for (const Digit& digit : bundle) {
    place /= digit.radix;
    const size_t before = view.features.size();
    for (const Member& member : digit.members) {
      if (!used[member.feature]) continue;
      const FeatureCodes& codes = bins_.features[member.feature];
      view.features.push_back({member.feature, codes.value_bins, static_cast<int32_t>(view.cells),
                               codes.used_codes(), member.usual_code, member.first_value});
      view.cells += round_up(codes.value_bins, kCellGroup);
    }
    view.digits.push_back({digit.radix, place, view.tally_cells[view.width],
                           static_cast<int32_t>(view.features.size() - before), digit.is_shared()});
  }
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
      if (std::ranges::none_of(bundle, [&](const Digit& own) { return uses(own, used); })) continue;
      view.positions[view.width] = static_cast<uint8_t>(position);
      view.tally_cells[view.width] = tally_cell;
      add_bundle(bundle, used, view);
      ++view.width;
      tally_cell += tally_size(bundle);
    }
    first_cell += view.cells;
    if (view.width > 0) views.push_back(std::move(view));
  }
  return views;
}

}  // namespace hornbeam::cpu
