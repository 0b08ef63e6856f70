#pragma once

#include <vector>

#include "cpu/input_view.h"
#include "cpu/swept_trees.h"
#include "model/model.h"

namespace hornbeam::cpu {

// A model laid out for one row at a time, with a byte for each tree. The row's values are ranked
// among the model's thresholds. One step then tests the first split of 64 trees, the next their
// second, and so on, and each tree moves on if it stands at that split. So the time does not depend
// on how deep the trees are.
class SweptForest {
 public:
  // Not with sets of categories, a tree of over 128 leaves, or thousands of tested inputs.
  static bool can_hold(const Model& model, const Sweeper& sweeper);

  SweptForest(const Model& model, const Sweeper& sweeper);

  // Roughly, in nanoseconds.
  double row_cost() const;
  int64_t scratch_words() const;

  // Adds every tree to a row's scores, which lie `stride` apart.
  void add_trees(const InputView& inputs, int64_t row, uint64_t* scratch, int64_t stride,
                 double* scores) const;

 private:
  struct Probe;

  void add_blocks(std::span<const Probe> probes);
  template <class SetTest>
  void add_tree(int64_t index, SetTest set_test);

  const Model& model_;
  Sweeper sweeper_;
  std::vector<int32_t> probed_inputs_;
  int64_t probe_room_ = 0;  // Whole pages.
  std::vector<ProbeThresholds> thresholds_;
  std::vector<uint8_t> thresholds_in_block_;
  std::vector<SweptSplits> splits_;
  std::vector<uint8_t> splits_in_group_;
  std::vector<double> leaves_;
  std::vector<int32_t> leaf_offsets_;  // By tree: from the number of a leaf to its place.
};

}  // namespace hornbeam::cpu
