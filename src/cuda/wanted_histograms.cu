// What a member of a cluster needs beside histogram.cu: histograms of sparse features, and all of
// them in the layout that every member uses.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

HB_DEVICE int cell_words(const Tree& tree) { return tree.rules.wide ? 2 : 1; }

HB_DEVICE int64_t word_of(const Sums& sums, int word, const Tree& tree) {
  if (tree.rules.wide) return word == 0 ? sums.gradient : sums.hessian;
  return pack_narrow(static_cast<int32_t>(sums.gradient), static_cast<int32_t>(sums.hessian));
}

// Tells each row which histogram it is in, and finds their totals.
__global__ void __launch_bounds__(kRowThreads) label_wanted_kernel(Wave wave, Sums* totals) {
  const Tree& tree = own_tree(wave);
  const GradientPair* derivatives = derivatives_of(wave, tree.plan);
  for (int32_t slot = 0; slot < tree.expansions; ++slot) {
    const Expansion& node = wave.expansions[0][slot];
    // Each node starts at another block, so that small ones spread over the card.
    const int32_t first = (block_index() + slot) % grid_blocks() * kRowThreads;
    const int32_t count = node.rows;
    if (first >= count) continue;
    const int32_t* rows = row_list(wave, node.child_depth) + node.first_row;
    const uint32_t label = tree.first_label + slot;
    Sums sums;
    for (int64_t i = first + thread_index(); i < count; i += grid_threads()) {
      const int32_t row = rows[i];
      wave.labels[0][row] = label;
      sums = sums + quanta_of(read_derivatives(derivatives, row), tree);
    }
    block_add(&totals[slot].gradient, sums.gradient, *shared_memory<BlockScratch>());
    block_add(&totals[slot].hessian, sums.hessian, *shared_memory<BlockScratch>());
  }
}

__global__ void __launch_bounds__(kRowThreads) add_entries_kernel(Wave wave, HistogramOrder order) {
  const Tree& tree = own_tree(wave);
  const Set set = copy_of(own_problem(wave).training);
  const uint32_t first_label = tree.first_label;
  const auto count = static_cast<uint32_t>(tree.expansions);
  for (int64_t entry = grid_thread_index(); entry < order.stored; entry += grid_threads()) {
    const auto row = static_cast<int32_t>(set.stored_rows[entry]);
    const uint32_t slot = wave.labels[0][row] - first_label;
    if (slot >= count) continue;
    const FeatureCells& feature = order.features[first_where(
        0, order.feature_count, [&](int32_t i) { return order.features[i].end_stored > entry; })];
    if (entry < feature.first_stored) continue;
    const Sums own = quanta_of(read_derivatives(derivatives_of(wave, tree.plan), row), tree);
    int64_t* cell = slot_cells<int64_t>(wave, static_cast<int32_t>(slot)) +
                    (feature.first_in_slot + set.stored_codes[entry]) * cell_words(tree);
    for (int word = 0; word < cell_words(tree); ++word) {
      add_globally(cell + word, word_of(own, word, tree));
    }
  }
}

// The whole warp takes one word of each of a feature's cells.
HB_DEVICE void export_words(const FeatureCells& feature, const int64_t* from, int64_t total,
                            int words, int64_t* to) {
  const bool is_sparse = feature.zero_code >= 0;
  const int stride = words * (is_sparse ? 1 : kGroupFeatures);
  const auto last_lane = [](int64_t value) {
    return __shfl_sync(kWholeWarp, value, kWarpThreads - 1);
  };
  int64_t unlisted = 0;
  if (is_sparse) {
    int64_t listed = 0;
    for (int32_t code = lane_index(); code <= feature.value_bins; code += kWarpThreads) {
      listed += from[code * stride];
    }
    unlisted = total - last_lane(warp_sum_through(listed));
  }
  int64_t before = 0;
  for (int32_t first = 0; first < feature.layout_cells; first += kWarpThreads) {
    const int32_t bin = first + lane_index();
    int64_t own = 0;
    if (bin < feature.value_bins) own = bin == feature.zero_code ? unlisted : from[bin * stride];
    const int64_t through = before + warp_sum_through(own);
    if (bin < feature.layout_cells) to[bin * words] = through;
    before = last_lane(through);
  }
}

__global__ void __launch_bounds__(kRowThreads)
    export_cells_kernel(Wave wave, HistogramOrder order) {
  const Tree& tree = own_tree(wave);
  const int words = cell_words(tree);
  const int64_t items = int64_t{tree.expansions} * order.feature_count;
  for (int64_t item = grid_thread_index() / kWarpThreads; item < items;
       item += grid_threads() / kWarpThreads) {
    const auto slot = static_cast<int32_t>(item / order.feature_count);
    const FeatureCells feature = order.features[item % order.feature_count];
    const int64_t* from = slot_cells<int64_t>(wave, slot) + feature.first_in_slot * words;
    int64_t* to = order.words + (slot * order.layout_cells + feature.first_in_layout) * words;
    const Sums total = feature.zero_code >= 0 ? order.totals[slot] : Sums{};
    for (int word = 0; word < words; ++word) {
      export_words(feature, from + word, word_of(total, word, tree), words, to + word);
    }
  }
}

}  // namespace

void launch_sparse_histograms(const Launcher& launcher, const HistogramOrder& order) {
  launch(launcher, over_rows(launcher, 1, sizeof(BlockScratch)), label_wanted_kernel, order.totals);
  launch(launcher, {divide_up(order.stored, kRowThreads), 1, kRowThreads}, add_entries_kernel,
         order);
}

void launch_export_cells(const Launcher& launcher, const HistogramOrder& order) {
  const int64_t warps = int64_t{launcher.wave.max_expansions} * order.feature_count;
  launch(launcher, {divide_up(warps * kWarpThreads, kRowThreads), 1, kRowThreads},
         export_cells_kernel, order);
}

}  // namespace hornbeam::cuda
