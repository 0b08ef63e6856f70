// The numbers that trade speed against memory. None can change a model, and none has been timed.
#pragma once

#include <cstdint>

namespace hornbeam::cuda {

// Block sizes, and the blocks that must fit a multiprocessor, bound each kernel's registers.
inline constexpr int kRowThreads = 256;
inline constexpr int kDerivativeBlocksPerMultiprocessor = 4;
inline constexpr int kHistogramThreads = 512;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
inline constexpr int kHistogramBlocksPerMultiprocessor = 1;  // It takes all the shared memory.
#else
inline constexpr int kHistogramBlocksPerMultiprocessor = 2;
#endif
inline constexpr int kSplitThreads = 256;
inline constexpr int kSplitBlocksPerMultiprocessor = 3;
inline constexpr int kPartitionThreads = 128;
inline constexpr int kMostPartitionThreads = 512;
inline constexpr int kPartitionRowsPerThread = 4;
inline constexpr int kLeafRowsAtOnce = 4;
inline constexpr int kLeafBlocksPerMultiprocessor = 4;  // One fewer unless routing is plain.
inline constexpr int kLossBlocksPerMultiprocessor = 3;
inline constexpr int kQueryThreads = 128;
inline constexpr int kRankingBlocksPerMultiprocessor = 8;
inline constexpr int kMergedRowsPerThread = 8;
inline constexpr int kSparseThreads = 128;
inline constexpr int kSparseBlocksPerMultiprocessor = 5;
inline constexpr int kMaxSparseChildren = 128;  // A warp keeps sums for each in shared memory.
inline constexpr int kPredictThreads = 128;
inline constexpr int kPredictBlocksPerMultiprocessor = 8;
inline constexpr int kPredictTreesAtOnce = 4;
inline constexpr int kShapThreads = 64;
inline constexpr int kShapBlocksPerMultiprocessor = 8;

// How many times over a grid may fill the card.
inline constexpr int kFillsForTrees = 2;
inline constexpr int kFillsForModels = 4;
inline constexpr int kChunksPerMultiprocessor = 3;
inline constexpr int kHistogramBlockRange = 4;  // An idle card takes blocks this much smaller.

// What one block can plan: a thread for each new child, and a flag for each histogram.
inline constexpr int kMaxExpansions = 512;
inline constexpr int kMaxDetailedExpansions = 256;  // Their threads need twice the registers.
inline constexpr int kMaxSlots = 2048;

// The freed memory that is kept for each card, device and pinned together.
inline constexpr int64_t kCachedBytes = 64 << 20;
inline constexpr int64_t kLargestCachedBlock = 16 << 20;
inline constexpr int64_t kCachedBlocks = 96;

// A group keeps this many graphs, for models that take turns.
inline constexpr int64_t kKeptGraphs = 8;

// Tests shrink these, so that small data takes the paths of large data.
struct Tuning {
  int32_t rounds_per_wait = 32;
  int32_t models_at_once = 256;
  int32_t trees_at_once = 128;  // Of each model. With the models, under the 65,536 votes of a loop.
  int32_t unrolled_depth = 11;  // Deeper trees grow in a loop, which ends when they do.
  int32_t expansions = kMaxExpansions;  // Nodes that a tree expands in one step.
  int32_t slots = kMaxSlots;            // Histograms that a tree keeps.

  // Memory beyond the data: this much for each model, and in all no more than half of what is free.
  // One tree gets what it needs.
  int64_t working_bytes = int64_t{4} << 30;
  int64_t plan_bytes = 32 << 20;      // One model's feature lists for a batch of rounds.
  int64_t expected_tree_nodes = 512;  // What is downloaded per tree before any has been seen.
  int64_t upload_bytes = 64 << 20;    // Copied between two checks for an interrupt.
  int64_t wanted_bytes = 64 << 20;    // A cluster member's histograms, between two waits.

  // Fewer rows do not repay clearing and flushing a histogram in shared memory.
  int32_t direct_rows = 128;
  int32_t histogram_block_rows = 1024;  // The least work worth a block, on a busy card.
  int32_t histogram_windows = 8;        // The most passes over rows whose codes do not all fit.
  int32_t histogram_shared_bytes = 256 << 10;  // Or the card's limit.

  int32_t shared_maxima = 4096;      // Words of shared memory for the largest derivatives.
  int32_t shared_leaves = 1024;      // Nodes, or copies of them, that are summed in shared memory.
  int32_t shared_selections = 256;   // Nodes whose quantiles' digits are weighed there.
  int32_t shared_query_rows = 1024;  // The longest query that is ranked there.
  int32_t sorted_tile_rows =
      2048;  // Sorted there at once: a power of two, from kMergedRowsPerThread.
  int32_t sparse_children = kMaxSparseChildren;  // Served by one pass over the sparse features.

  // The rows that a block places at a time are at least these: a power of two, up to 2,048.
  int32_t least_chunk_rows = kPartitionThreads * kPartitionRowsPerThread;

  int64_t predict_chunk_bytes = 8 << 20;
  int64_t predict_chunk_walks = int64_t{1} << 29;  // Rows times trees: keeps a kernel short.
  int32_t predict_shared_bytes = 48 << 10;

  int64_t shap_chunk_bytes = 64 << 20;
  int64_t shap_chunk_steps = int64_t{1} << 33;  // Rows times steps: keeps a kernel short.
  int64_t shap_least_chunk_rows = 1 << 15;      // Fewer would leave a card idle, and be no sooner.
  int32_t shap_shared_bytes = 32 << 10;
};

}  // namespace hornbeam::cuda
