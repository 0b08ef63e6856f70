#pragma once

#include <vector>

#include "base/buffer.h"
#include "cpu/input_view.h"
#include "model/model.h"

namespace hornbeam::cpu {

int32_t depth_of(std::span<const Node> tree);

// A model laid out for a few rows, or for huge trees. Each row is followed down several trees at
// once with no branches, so that their chains of loads overlap.
class WalkedForest {
 public:
  static constexpr int kMostRows = 32;

  explicit WalkedForest(const Model& model);

  int64_t scratch_words(int rows) const { return rows * row_words_; }

  // Adds every tree to `scores`, which has `stride` entries for each output.
  void add_trees(const InputView& inputs, int64_t first_row, int rows, uint64_t* scratch,
                 int64_t stride, double* scores) const;

 private:
  static constexpr int kTreesAtOnce = 16;

  // A row is first turned into keys: integers in the order of its values. An input has two, with
  // missing values highest and lowest, or its category code. The row goes right if its key exceeds
  // the limit. A leaf leads to itself, by a key that exceeds nothing.
  struct Step {
    uint64_t limit = 0;  // Or where its set starts in sets_, or the bits of a leaf's value.
    uint32_t key = 0;
    uint32_t left = 0;
  };
  struct Group {
    int64_t first_step = 0;
    uint32_t roots[kTreesAtOnce] = {};  // These and the steps' children count from the first step.
    int32_t trees = 0;
    int32_t depth = 0;
  };

  // In a model with sets, a key is this long. A code's order is only a top bit, which the bit that
  // it picks from a set may clear. Other keys pick a word of ones, which changes nothing.
  enum KeyWord { kOrder, kSetMask, kSetWord, kSetShift, kSetKeyWords };

  static void set_code_key(double value, uint64_t* key);
  void read_columns(const InputView& inputs, int64_t first_row, int rows, uint64_t* keys) const;
  void read_row(const InputView& inputs, int64_t row, uint64_t* keys) const;
  template <bool kSets, bool kFetchesAhead>
  void descend(const Group& group, const uint64_t* keys, uint32_t* leaves) const;
  template <bool kSets, bool kFetchesAhead>
  void walk(int rows, const uint64_t* keys, int64_t stride, double* scores) const;

  const Model& model_;
  std::vector<int32_t> ordered_inputs_;
  std::vector<int32_t> coded_inputs_;
  uint32_t key_words_ = 1;
  int64_t row_words_ = 0;
  std::vector<Group> groups_;
  Buffer<Step> steps_;
  std::vector<uint64_t> sets_;  // Of the codes that go right. A full one, then the model's.
};

}  // namespace hornbeam::cpu
