// The plain data that the kernel for single rows reads. swept_forest.h explains the method.
#pragma once

#include <cstdint>

namespace hornbeam::cpu {

// A probe ranks a value among some of its input's thresholds: it counts those that are below it.
inline constexpr int kProbesAtOnce = 16;
inline constexpr uint8_t kMissingRank = 255;
inline constexpr int kMostProbeThresholds = kMissingRank - 1;

// One for each probe of a block. Infinity pads those that have run out.
struct alignas(64) ProbeThresholds {
  double values[kProbesAtOnce];
};

// A tree's splits are numbered from zero, parents first, and its leaves from kFirstSweptLeaf.
inline constexpr int kSweptTrees = 64;
inline constexpr int kFirstSweptLeaf = 128;

// The splits of one number, in each tree of a group. A row goes right if its rank plus `shift`
// exceeds `limit`. A shift of one wraps kMissingRank round to zero, and so sends it left.
struct alignas(64) SweptSplits {
  uint8_t page[kSweptTrees];
  uint8_t place[kSweptTrees];  // Of the probe in its page.
  uint8_t shift[kSweptTrees];
  uint8_t limit[kSweptTrees];
  uint8_t left[kSweptTrees];
  uint8_t right[kSweptTrees];
};

// `thresholds` runs on from block to block, and `splits` from group to group.
struct SweptTrees {
  const ProbeThresholds* thresholds = nullptr;
  const uint8_t* thresholds_in_block = nullptr;
  int64_t blocks = 0;
  const SweptSplits* splits = nullptr;
  const uint8_t* splits_in_group = nullptr;
  int64_t trees = 0;
};

// What an instruction set offers. Those that cannot shuffle bytes have no `sweep`.
struct Sweeper {
  // From a value for each probe, the leaf that each tree reaches. `ranks` is scratch for whole
  // pages, and `leaves` has room for whole groups.
  void (*sweep)(const SweptTrees& trees, const double* values, uint8_t* ranks,
                uint8_t* leaves) = nullptr;
  int trees_in_vector = 0;
  int probes_in_page = 0;  // Those among which one shuffle chooses.
  // Rough nanoseconds.
  double thresholds_cost = 0;  // For a ProbeThresholds.
  double splits_cost = 0;      // For a vector of splits.
  double page_cost = 0;        // For that vector and each page.
};

}  // namespace hornbeam::cpu
