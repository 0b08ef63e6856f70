// Starts a step: parts the rows of each expansion between its children, and clears the histograms
// that will be built.
#include "cuda/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/place_rows.cuh"
#include "cuda/wave.cuh"

namespace hornbeam::cuda {
namespace {

constexpr int kClearedVectors = 8 * kPartitionThreads;  // By a block at a time.

HB_DEVICE void partition_chunk(const Wave& wave, Expansion& expansion, int32_t chunk) {
  const int32_t first = (chunk - expansion.first_chunk) * wave.chunk_rows;
  const int32_t chunk_rows = min(wave.chunk_rows, expansion.rows - first);
  const int32_t* rows = row_list(wave, expansion.child_depth - 1) + expansion.first_row + first;
  const int32_t feature = expansion.feature;
  const BinTest test = expansion.test;
  // Items beyond the end read the last row again, so that no load waits for a branch.
  ChunkShare share;
#pragma unroll
  for (int item = 0; item < kPartitionRowsPerThread; ++item) {
    share.rows[item] = rows[min(chunk_index(item), chunk_rows - 1)];
  }
#pragma unroll
  for (int item = 0; item < kPartitionRowsPerThread; ++item) {
    const int32_t code = wave.problem.training.code(feature, share.rows[item]);
    share.left[item] = (test.goes_left(code) & (chunk_index(item) < chunk_rows)) != 0;
  }
  place_rows<true>(share, chunk_rows, row_list(wave, expansion.child_depth) + expansion.first_row,
                   expansion.rows, &expansion.placed, *shared_memory<PlacementScratch>());
}

HB_DEVICE void clear_new_slots(const Wave& wave, const Tree& tree) {
  const int64_t cell_bytes = tree.rules.wide ? sizeof(WideCell) : sizeof(NarrowCell);
  const int64_t vectors = tree.plan.lines * kGroupFeatures * cell_bytes / int64_t{sizeof(uint4)};
  const int64_t parts = (vectors + kClearedVectors - 1) / kClearedVectors;
  // From the far end of the grid, whose blocks are the likeliest to have had no rows.
  for (int64_t item = grid_blocks() - 1 - block_index(); item < tree.expansions * parts;
       item += grid_blocks()) {
    const Expansion& expansion = wave.expansions[blockIdx.y][item / parts];
    const int64_t first = item % parts * kClearedVectors;
    const int64_t end = min(first + kClearedVectors, vectors);
    const auto clear = [&](int32_t slot) {
      uint4* cells = slot_cells<uint4>(wave, slot);
      for (int64_t i = first + thread_index(); i < end; i += block_threads()) cells[i] = {};
    };
    clear(expansion.new_slot);
    if (expansion.subtracts == 0) clear(expansion.other_slot);
  }
}

__global__ void __launch_bounds__(kMostPartitionThreads) partition_kernel(Wave wave) {
  const Tree& tree = own_tree(wave);
  const int32_t count = tree.expansions;
  if (count == 0) return;
  Expansion* expansions = wave.expansions[blockIdx.y];
  const int32_t chunks = tree.chunks;
  int32_t next = 1;
  for (int32_t chunk = block_index(); chunk < chunks; chunk += grid_blocks()) {
    next = first_where(next, count, [&](int32_t i) { return expansions[i].first_chunk > chunk; });
    partition_chunk(wave, expansions[next - 1], chunk);
  }
  clear_new_slots(wave, tree);
}

}  // namespace

void launch_partition(const Launcher& launcher) {
  const Wave& wave = launcher.wave;
  const int64_t blocks = divide_up(wave.problem.training.rows, wave.chunk_rows) +
                         wave.max_expansions * divide_up(wave.slot_cells, kClearedVectors);
  const Shape shape{blocks, wave.tree_count, placing_threads(wave), sizeof(PlacementScratch)};
  launch(launcher.destination, launcher.card, shape, partition_kernel, wave);
}

}  // namespace hornbeam::cuda
