#include "cpu/walked_forest.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace hornbeam::cpu {
namespace {

constexpr uint64_t kWordsOfSet = SmallSet::kCapacity / 64;
constexpr int kStepsInLine = 4;  // A Buffer has more slack than that.
constexpr int64_t kStepsThatStayInCache = 1 << 15;
constexpr uint64_t kOnes = ~uint64_t{0};
constexpr uint64_t kTopBit = uint64_t{1} << 63;

uint64_t key_of(double value) {
  const auto bits = std::bit_cast<int64_t>(value);
  return bits ^ ((bits >> 63) | kTopBit);
}

// Of the two zeros, the positive has the greater key.
uint64_t limit_of(double threshold) { return key_of(threshold == 0 ? 0.0 : threshold); }

void set_order_keys(double value, int64_t key_words, uint64_t* keys) {
  const uint64_t missing = std::isnan(value) ? kOnes : 0;
  keys[0] = key_of(value) | missing;
  keys[key_words] = key_of(value) & ~missing;
}

// Lists the inputs that splits of one sort test, and returns each one's place in the list.
std::vector<uint32_t> list_inputs(const Model& model, bool by_sets, std::vector<int32_t>& listed) {
  std::vector<uint32_t> places(model.inputs());
  for (const Node& node : model.nodes) {
    if (!node.is_leaf() && (node.category_set >= 0) == by_sets) places[model.input_of(node)] = 1;
  }
  for (int32_t input = 0; input < model.inputs(); ++input) {
    if (places[input] == 0) continue;
    places[input] = listed.size();
    listed.push_back(input);
  }
  return places;
}

// Depth-first by pairs of children, so that the last levels of a path lie in neighbouring lines of
// the cache. In a large model those are the ones that miss.
std::vector<uint32_t> places_in(std::span<const Node> tree, uint32_t root) {
  std::vector<uint32_t> places(tree.size(), root);
  uint32_t next = root + 1;
  for (std::vector<int32_t> waiting{0}; !waiting.empty();) {
    const Node& node = tree[waiting.back()];
    waiting.pop_back();
    if (node.is_leaf()) continue;
    for (const int32_t side : {0, 1}) places[node.left + side] = next++;
    waiting.insert(waiting.end(), {node.left + 1, node.left});
  }
  return places;
}

}  // namespace

// The last node of a breadth-first order is the deepest.
int32_t depth_of(std::span<const Node> tree) {
  int32_t depth = 0;
  for (int64_t index = std::ssize(tree) - 1, deepest = index; index >= 0; --index) {
    if (tree[index].is_leaf() || tree[index].left > deepest) continue;
    deepest = index;
    ++depth;
  }
  return depth;
}

WalkedForest::WalkedForest(const Model& model)
    : model_(model), steps_(std::ssize(model.nodes)), sets_(kWordsOfSet, kOnes) {
  const std::vector<uint32_t> ordered_place = list_inputs(model, false, ordered_inputs_);
  const std::vector<uint32_t> coded_place = list_inputs(model, true, coded_inputs_);
  const uint32_t first_code_key = 1 + 2 * ordered_inputs_.size();
  if (!coded_inputs_.empty()) key_words_ = kSetKeyWords;
  row_words_ = (first_code_key + std::ssize(coded_inputs_)) * key_words_;
  for (const SmallSet& set : model.category_sets) {
    for (int word = 0; word < SmallSet::kWords; word += 2) {
      sets_.push_back(~(set.words[word] | uint64_t{set.words[word + 1]} << 32));
    }
  }
  for (int64_t index = 0; index < model.trees(); ++index) {
    if (index % kTreesAtOnce == 0) groups_.push_back({model.tree_starts[index]});
    Group& group = groups_.back();
    const auto root = static_cast<uint32_t>(model.tree_starts[index] - group.first_step);
    group.roots[group.trees++] = root;
    group.depth = std::max(group.depth, depth_of(model.tree(index)));
    const std::vector<uint32_t> places = places_in(model.tree(index), root);
    for (auto place = places.begin(); const Node& node : model.tree(index)) {
      const uint32_t own = *place++;
      Step& step = steps_[group.first_step + own];
      if (node.is_leaf()) {
        step = {std::bit_cast<uint64_t>(node.value), 0, own};
      } else if (node.category_set < 0) {
        const uint32_t key = 2 * ordered_place[model.input_of(node)] + (node.missing_left ? 2 : 1);
        step = {limit_of(node.threshold), key * key_words_, places[node.left]};
      } else {
        const uint32_t key = first_code_key + coded_place[model.input_of(node)];
        step = {(node.category_set + 1) * kWordsOfSet, key * key_words_, places[node.left]};
      }
    }
  }
}

void WalkedForest::set_code_key(double value, uint64_t* key) {
  const uint32_t code = category_code(value);
  key[kOrder] = kTopBit;
  key[kSetMask] = kOnes;
  key[kSetWord] = code / 64;
  key[kSetShift] = 63 - code % 64;
}

void WalkedForest::read_columns(const InputView& inputs, int64_t first_row, int rows,
                                uint64_t* keys) const {
  std::array<double, kMostRows> buffer;
  const std::span values(buffer.data(), rows);
  const int64_t row_words = row_words_;
  const int64_t key_words = key_words_;
  for (const int32_t input : ordered_inputs_) {
    inputs.column(input).read(first_row, values);
    for (int64_t row = 0; row < rows; ++row) {
      set_order_keys(values[row], key_words, keys + row * row_words);
    }
    keys += 2 * key_words;
  }
  for (const int32_t input : coded_inputs_) {
    inputs.column(input).read(first_row, values);
    for (int64_t row = 0; row < rows; ++row) set_code_key(values[row], keys + row * row_words);
    keys += key_words;
  }
}

void WalkedForest::read_row(const InputView& inputs, int64_t row, uint64_t* keys) const {
  const int64_t key_words = key_words_;
  inputs.read_row(row, ordered_inputs_, [keys, key_words](double value) mutable {
    set_order_keys(value, key_words, keys);
    keys += 2 * key_words;
  });
  if (coded_inputs_.empty()) return;
  keys += 2 * key_words * std::ssize(ordered_inputs_);
  inputs.read_row(row, coded_inputs_, [keys, key_words](double value) mutable {
    set_code_key(value, keys);
    keys += key_words;
  });
}

// Inlined, its sixteen places would be shuffled between registers and the stack for each group.
template <bool kSets, bool kFetchesAhead>
[[gnu::noinline]] void WalkedForest::descend(const Group& group, const uint64_t* keys,
                                             uint32_t* leaves) const {
  const Step* steps = &steps_[group.first_step];
  const uint64_t* sets = sets_.data();
  const uint32_t* from = group.roots;
  for (int32_t levels = group.depth;; from = leaves) {
    uint32_t any_split = 0;
#pragma GCC unroll 16
    for (int tree = 0; tree < kTreesAtOnce; ++tree) {
      const Step& step = steps[from[tree]];
      const uint64_t* key = keys + step.key;
      uint64_t order = key[kOrder];
      if constexpr (kSets) {
        order &= sets[(step.limit & key[kSetMask]) + key[kSetWord]] << key[kSetShift];
      }
      if constexpr (kFetchesAhead) __builtin_prefetch(steps + step.left + kStepsInLine);
      any_split |= step.key;
      leaves[tree] = step.left + (order > step.limit ? 1 : 0);
    }
    if (--levels <= 0 || any_split == 0) return;
  }
}

template <bool kSets, bool kFetchesAhead>
void WalkedForest::walk(int rows, const uint64_t* keys, int64_t stride, double* scores) const {
  const int64_t end_score = model_.outputs() * stride;
  int64_t first_score = 0;
  for (const Group& group : groups_) {
    const Step* steps = &steps_[group.first_step];
    int64_t score = 0;
    for (int64_t row = 0; row < rows; ++row) {
      std::array<uint32_t, kTreesAtOnce> at;
      descend<kSets, kFetchesAhead>(group, keys + row * row_words_, at.data());
      score = first_score;
      if (end_score == stride && group.trees == kTreesAtOnce) {  // The sum stays in a register.
        double sum = scores[row];
        for (const uint32_t index : at) sum += std::bit_cast<double>(steps[index].limit);
        scores[row] = sum;
        continue;
      }
      for (int tree = 0; tree < group.trees; ++tree) {
        scores[score + row] += std::bit_cast<double>(steps[at[tree]].limit);
        score = score + stride == end_score ? 0 : score + stride;
      }
    }
    first_score = score;
  }
}

void WalkedForest::add_trees(const InputView& inputs, int64_t first_row, int rows,
                             uint64_t* scratch, int64_t stride, double* scores) const {
  if (key_words_ > 1) std::fill_n(scratch, rows * row_words_, 0);
  for (int64_t row = 0; row < rows; ++row) scratch[row * row_words_] = 0;
  uint64_t* keys = scratch + key_words_;
  if (inputs.matrix() != nullptr) {
    for (int64_t row = 0; row < rows; ++row) {
      read_row(inputs, first_row + row, keys + row * row_words_);
    }
  } else {
    read_columns(inputs, first_row, rows, keys);
  }
  const bool is_large = steps_.size() > kStepsThatStayInCache;
  if (coded_inputs_.empty()) {
    return is_large ? walk<false, true>(rows, scratch, stride, scores)
                    : walk<false, false>(rows, scratch, stride, scores);
  }
  walk<true, true>(rows, scratch, stride, scores);
}

}  // namespace hornbeam::cpu
