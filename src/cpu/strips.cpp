#include "cpu/strips.h"

#include <algorithm>
#include <numeric>

namespace hornbeam::cpu {
namespace {

// A tally of this size stays in cache, but each strip also costs every row a short loop.
constexpr int64_t kCachedCells = 1 << 17;
constexpr int64_t kEntriesWorthLoop = 8;
// A feature has fewer entries than this too, so that a strip's fit in 32 bits.
constexpr int64_t kMostEntries = 1 << 30;

void fill(int64_t rows, Strip& strip) {
  // Counted two places on, so that after filling, each row's cursor has become the next one's
  // start.
  strip.row_starts = Buffer<uint32_t>(rows + 2);
  std::ranges::fill(strip.row_starts.span(), 0);
  for (uint32_t index = 0; index < strip.features.size(); ++index) {
    StripFeature& own = strip.features[index];
    own.first_cell = static_cast<uint32_t>(strip.runs.size());
    const auto add_run = [&](Run run, int32_t cells) {
      strip.runs.insert(strip.runs.end(), cells, 4 * index + static_cast<uint32_t>(run));
    };
    add_run(Run::kBelow, own.codes.zero_code);
    if (own.codes.lists_all_values()) {
      strip.has_two_ended_runs |= own.codes.value_bins > 1;
    } else {
      add_run(Run::kAbove, own.codes.value_bins - 1 - own.codes.zero_code);
      add_run(Run::kMissing, own.codes.has_missing ? 1 : 0);
    }
    for (const uint32_t row : own.rows) ++strip.row_starts[row + 2];
  }
  const std::span starts = strip.row_starts.span();
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  strip.row_cells = Buffer<uint32_t>(starts.back());
  for (const StripFeature& own : strip.features) {
    for (size_t i = 0; i < own.rows.size(); ++i) {
      strip.row_cells[starts[own.rows[i] + 1]++] = own.cell_of(own.row_codes[i]);
    }
  }
}

}  // namespace

std::vector<Strip> make_strips(std::span<const StripFeature> features, int64_t rows,
                               int least_count, Workers& workers) {
  if (features.empty()) return {};
  int64_t cells = 0;
  int64_t entries = 0;
  for (const StripFeature& own : features) {
    cells += own.codes.used_codes() - 1;
    entries += std::ssize(own.rows);
  }
  const int64_t for_cache = std::min(cells / kCachedCells, entries / rows / kEntriesWorthLoop);
  const int64_t count =
      round_up(std::max(for_cache, (entries + cells) / kMostEntries + 1), least_count);

  std::vector<Strip> strips;
  int64_t done = 0;
  for (const StripFeature& own : features) {
    if (done * count >= std::ssize(strips) * (entries + cells)) strips.emplace_back();
    strips.back().features.push_back(own);
    done += std::ssize(own.rows) + own.codes.used_codes() - 1;
  }
  workers.run(std::ssize(strips), [&](int64_t index, int) { fill(rows, strips[index]); });
  return strips;
}

}  // namespace hornbeam::cpu
