#include "cpu/sliced_forest.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

namespace hornbeam::cpu {
namespace {

constexpr size_t kRun = BinFinder::kMaxByteThresholds;
constexpr uint8_t kMissingCode = 255;
static_assert(kMissingCode == kMissingCategory);

void sort_distinct(std::vector<double>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  values.shrink_to_fit();
}

uint16_t tail_word(int32_t block) { return static_cast<uint16_t>(block * kSliceWords); }

// How many blocks of this depth it takes to hold what lies below each node.
std::vector<int32_t> count_blocks(std::span<const Node> tree, int depth) {
  std::vector<int32_t> heights(tree.size(), 0);
  std::vector<int32_t> blocks(tree.size(), 1);
  for (size_t index = tree.size(); index-- > 0;) {
    if (tree[index].is_leaf()) continue;
    const int32_t left = tree[index].left;
    heights[index] = 1 + std::max(heights[left], heights[left + 1]);
    if (heights[index] > depth) blocks[index] = blocks[left] + blocks[left + 1];
  }
  return blocks;
}

// In units of a split in a block. Padding can also push the leaves out of the vector registers.
int64_t cost_of(int64_t blocks, int depth) {
  constexpr int64_t kCrownSplit = 3;
  constexpr int64_t kLeavesInMemory = 100;
  const int64_t leaves = blocks << depth;
  if (leaves > std::numeric_limits<uint16_t>::max()) return std::numeric_limits<int64_t>::max();
  return (kCrownSplit - 1) * blocks + leaves + (leaves > kSpareLeaves ? kLeavesInMemory : 0);
}

}  // namespace

SlicedForest::SlicedForest(const Model& model)
    : model_(model), code_thresholds_(kRun), inputs_(model.inputs()) {
  std::iota(code_thresholds_.begin(), code_thresholds_.end(), 0);
  collect_tests();
  make_probes();
  for (int64_t index = 0; index < model.trees(); ++index) add_tree(model.tree(index));
  leaves_.resize(leaves_.size() + kSpareLeaves);
}

uint32_t SlicedForest::reserve_conditions(int64_t count) {
  condition_words_ += count * kSliceWords;
  return static_cast<uint32_t>(condition_words_ - count * kSliceWords);
}

void SlicedForest::collect_tests() {
  int64_t most_sets = 0;
  for (int64_t index = 0; index < model_.trees(); ++index) {
    int64_t sets = 0;
    for (const Node& node : model_.tree(index)) {
      if (node.is_leaf()) continue;
      InputTests& tests = inputs_[model_.input_of(node)];
      if (node.category_set < 0) {
        tests.thresholds.push_back(node.threshold);
      } else {
        tests.has_sets = true;
        ++sets;
      }
    }
    most_sets = std::max(most_sets, sets);
  }
  reserve_conditions(1 + most_sets);
}

void SlicedForest::make_probes() {
  for (int32_t input = 0; input < std::ssize(inputs_); ++input) {
    InputTests& tests = inputs_[input];
    if (tests.has_sets) {
      tests.code_word = reserve_conditions(kSliceRows / kSliceBytes);
      probes_.push_back({input, 0, tests.code_word, BinFinder(code_thresholds_)});
    }
    sort_distinct(tests.thresholds);
    tests.first_probe = probes_.size();
    for (std::span<const double> rest = tests.thresholds; !rest.empty();) {
      const auto count = static_cast<int32_t>(std::min(kRun, rest.size()));
      probes_.push_back(
          {input, count, reserve_conditions(count + 1), BinFinder(rest.first(count))});
      rest = rest.subspan(count);
    }
  }
}

SlicedTest SlicedForest::test_of(const Node& node) {
  const InputTests& tests = inputs_[model_.input_of(node)];
  if (node.category_set >= 0) {
    sets_.push_back({model_.category_sets[node.category_set], tests.code_word});
    for (uint32_t& word : sets_.back().goes_right.words) word = ~word;
    return {static_cast<uint32_t>(++trees_.back().sets * kSliceWords), 0};
  }
  const size_t rank = bin_of(tests.thresholds, node.threshold);
  const Probe& probe = probes_[tests.first_probe + rank / kRun];
  return {static_cast<uint32_t>(probe.first_word + rank % kRun * kSliceWords),
          node.missing_left ? probe.first_word + probe.thresholds * kSliceWords : 0};
}

void SlicedForest::add_block(std::span<const Node> tree, int32_t index, int depth) {
  const Node& node = tree[index];
  if (node.is_leaf()) {
    block_tests_.resize(block_tests_.size() + (1 << depth) - 1);
    leaves_.resize(leaves_.size() + (1 << depth), node.value);
    return;
  }
  block_tests_.push_back(test_of(node));
  add_block(tree, node.left, depth - 1);
  add_block(tree, node.left + 1, depth - 1);
}

void SlicedForest::add_tree(std::span<const Node> tree) {
  std::vector<int32_t> blocks;
  int depth = 0;
  for (const int candidate : kBlockDepths) {
    std::vector<int32_t> counts = count_blocks(tree, candidate);
    if (!blocks.empty() && cost_of(counts[0], candidate) >= cost_of(blocks[0], depth)) continue;
    blocks = std::move(counts);
    depth = candidate;
  }
  trees_.push_back({blocks[0], depth});
  tail_words_ = std::max<int64_t>(tail_words_, tail_word(blocks[0] + kSpareSlices));
  std::vector<int32_t> block_roots(blocks[0]);
  std::vector<int32_t> first_block(tree.size(), -1);  // Negative inside a block.
  first_block[0] = 0;
  for (int32_t index = 0; index < std::ssize(tree); ++index) {
    const int32_t first = first_block[index];
    if (first < 0) continue;
    if (blocks[index] == 1) {
      block_roots[first] = index;
      continue;
    }
    const int32_t left = tree[index].left;
    first_block[left] = first;
    first_block[left + 1] = first + blocks[left];
    splits_.push_back({test_of(tree[index]), tail_word(first), tail_word(first + blocks[index]),
                       tail_word(first_block[left + 1])});
  }
  for (const int32_t root : block_roots) add_block(tree, root, depth);
}

void SlicedForest::add_trees(const Kernels& kernels, const InputView& inputs, int64_t first_row,
                             int rows, uint64_t* scratch, double* scores) const {
  std::fill_n(scratch, kSliceWords, 0);
  bool any_missing = false;
  alignas(64) std::array<uint8_t, kSliceRows> codes{};
  for (const Probe& probe : probes_) {
    const Column column = inputs.column(probe.input);
    bool missing = false;
    for (int first = 0; first < rows; first += kTileRows) {
      missing |= probe.finder.find(kernels, column, first_row + first,
                                   std::min(kTileRows, rows - first), kMissingCode, &codes[first]);
    }
    uint64_t* conditions = scratch + probe.first_word;
    if (probe.thresholds == 0) {
      std::ranges::copy(codes, reinterpret_cast<uint8_t*>(conditions));
    } else {
      any_missing |= missing;
      kernels.slice_codes(codes.data(), probe.thresholds, conditions);
    }
  }
  kernels.add_sliced({trees_.data(), std::ssize(trees_), splits_.data(), block_tests_.data(),
                      sets_.data(), leaves_.data(), model_.outputs(), rows, any_missing, scratch,
                      scratch + condition_words_, scores});
}

}  // namespace hornbeam::cpu
