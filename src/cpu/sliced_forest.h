#pragma once

#include <vector>

#include "cpu/binning.h"
#include "cpu/input_view.h"
#include "model/model.h"

namespace hornbeam::cpu {

// A model laid out for tiles of rows, held as one bit a row. Each distinct test of the model is
// worked out once for a tile, as a "condition". A split then costs one logical operation for all of
// the tile's rows, so every split is visited and no row is followed down a tree.
class SlicedForest {
 public:
  // No tree may have more than kMostSlicedLeaves.
  explicit SlicedForest(const Model& model);
  SlicedForest(const SlicedForest&) = delete;
  SlicedForest& operator=(const SlicedForest&) = delete;

  int64_t scratch_words() const { return condition_words_ + tail_words_; }

  // Adds every tree to `scores`, which has kSliceRows entries for each output.
  void add_trees(const Kernels& kernels, const InputView& inputs, int64_t first_row, int rows,
                 uint64_t* scratch, double* scores) const;

 private:
  // Ranks an input among a run of its thresholds. Its conditions are one for each threshold, then
  // the missing values. A probe of category codes keeps them as bytes instead.
  struct Probe {
    int32_t input = 0;
    int32_t thresholds = 0;  // Zero for category codes.
    uint32_t first_word = 0;
    BinFinder finder;
  };
  struct InputTests {
    std::vector<double> thresholds;
    bool has_sets = false;
    size_t first_probe = 0;
    uint32_t code_word = 0;
  };

  void collect_tests();
  void make_probes();
  void add_tree(std::span<const Node> tree);
  void add_block(std::span<const Node> tree, int32_t index, int depth);
  SlicedTest test_of(const Node& node);
  uint32_t reserve_conditions(int64_t count);

  const Model& model_;
  int64_t condition_words_ = 0;
  int64_t tail_words_ = 0;
  std::vector<double> code_thresholds_;
  std::vector<InputTests> inputs_;
  std::vector<Probe> probes_;
  std::vector<SlicedTree> trees_;
  std::vector<CrownSplit> splits_;
  std::vector<SlicedTest> block_tests_;
  std::vector<SlicedSet> sets_;
  std::vector<double> leaves_;
};

}  // namespace hornbeam::cpu
