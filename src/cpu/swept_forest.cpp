#include "cpu/swept_forest.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/buffer.h"

namespace hornbeam::cpu {
namespace {

constexpr int64_t kMostPages = 256;
constexpr double kValueCost = 0.3;
constexpr double kLeafCost = 0.6;

// Distinct and ascending, by input.
std::vector<std::vector<double>> thresholds_of(const Model& model) {
  std::vector<std::vector<double>> thresholds(model.inputs());
  for (const Node& node : model.nodes) {
    if (!node.is_leaf()) thresholds[model.input_of(node)].push_back(node.threshold);
  }
  for (std::vector<double>& own : thresholds) {
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
  }
  return thresholds;
}

}  // namespace

struct SweptForest::Probe {
  int32_t input = 0;
  size_t run = 0;  // Which of its input's probes it is.
  std::span<const double> thresholds;
};

bool SweptForest::can_hold(const Model& model, const Sweeper& sweeper) {
  if (sweeper.sweep == nullptr || model.trees() == 0 || !model.category_sets.empty()) return false;
  for (int64_t index = 0; index < model.trees(); ++index) {
    if (std::ssize(model.tree(index)) >= int64_t{2} * kFirstSweptLeaf) return false;
  }
  const int64_t splits = std::ssize(model.nodes) / 2;
  const int64_t most_probes = std::min(splits, model.inputs() + splits / kMostProbeThresholds);
  return most_probes <= kMostPages * sweeper.probes_in_page;
}

SweptForest::SweptForest(const Model& model, const Sweeper& sweeper)
    : model_(model), sweeper_(sweeper) {
  const std::vector<std::vector<double>> thresholds = thresholds_of(model);
  std::vector<Probe> probes;
  std::vector<size_t> first_runs;
  for (int32_t input = 0; input < model.inputs(); ++input) {
    first_runs.push_back(probes.size());
    for (std::span<const double> rest = thresholds[input]; !rest.empty();) {
      const size_t count = std::min<size_t>(kMostProbeThresholds, rest.size());
      probes.push_back({input, probes.size(), rest.first(count)});
      rest = rest.subspan(count);
    }
  }
  // Probes of like lengths share a block, so that little of it is padding.
  std::ranges::stable_sort(probes, std::greater(),
                           [](const Probe& probe) { return probe.thresholds.size(); });
  add_blocks(probes);
  probe_room_ = round_up(std::max<int64_t>(std::ssize(probes), 1), sweeper.probes_in_page);
  std::vector<size_t> probe_of_run(probes.size());
  for (size_t index = 0; index < probes.size(); ++index) probe_of_run[probes[index].run] = index;

  const auto set_test = [&](const Node& node, SweptSplits& splits, int64_t lane) {
    const std::vector<double>& own = thresholds[model.input_of(node)];
    const size_t rank = std::ranges::lower_bound(own, node.threshold) - own.begin();
    const size_t probe =
        probe_of_run[first_runs[model.input_of(node)] + rank / kMostProbeThresholds];
    splits.page[lane] = probe / sweeper.probes_in_page;
    splits.place[lane] = probe % sweeper.probes_in_page;
    splits.shift[lane] = node.missing_left ? 1 : 0;
    splits.limit[lane] = rank % kMostProbeThresholds + splits.shift[lane];
  };
  for (int64_t index = 0; index < model.trees(); ++index) add_tree(index, set_test);
}

void SweptForest::add_blocks(std::span<const Probe> probes) {
  ProbeThresholds padding{};
  std::ranges::fill(padding.values, INFINITY);
  for (size_t index = 0; index < probes.size(); ++index) {
    const Probe& probe = probes[index];
    const size_t lane = index % kProbesAtOnce;
    if (lane == 0) {
      thresholds_in_block_.push_back(probe.thresholds.size());
      thresholds_.resize(thresholds_.size() + probe.thresholds.size(), padding);
    }
    auto own = thresholds_.end() - thresholds_in_block_.back();
    for (const double threshold : probe.thresholds) (own++)->values[lane] = threshold;
    probed_inputs_.push_back(probe.input);
  }
}

template <class SetTest>
void SweptForest::add_tree(int64_t index, SetTest set_test) {
  const std::span<const Node> tree = model_.tree(index);
  leaf_offsets_.push_back(static_cast<int32_t>(leaves_.size()) - kFirstSweptLeaf);
  std::array<uint8_t, size_t{2} * kFirstSweptLeaf> numbers{};
  uint8_t split_count = 0;
  for (size_t place = 0; place < tree.size(); ++place) {
    if (tree[place].is_leaf()) {
      numbers[place] = std::ssize(leaves_) - leaf_offsets_.back();
      leaves_.push_back(tree[place].value);
    } else {
      numbers[place] = split_count++;
    }
  }

  const int64_t lane = index % kSweptTrees;
  if (lane == 0) splits_in_group_.push_back(0);
  const size_t first = splits_.size() - splits_in_group_.back();
  splits_in_group_.back() = std::max({splits_in_group_.back(), split_count, uint8_t{1}});
  splits_.resize(first + splits_in_group_.back());
  // A tree of one leaf keeps this.
  splits_[first].left[lane] = splits_[first].right[lane] = kFirstSweptLeaf;
  for (size_t place = 0; place < tree.size(); ++place) {
    const Node& node = tree[place];
    if (node.is_leaf()) continue;
    SweptSplits& splits = splits_[first + numbers[place]];
    set_test(node, splits, lane);
    splits.left[lane] = numbers[node.left];
    splits.right[lane] = numbers[node.left + 1];
  }
}

double SweptForest::row_cost() const {
  int64_t vectors = 0;
  for (int64_t tree = 0; tree < model_.trees(); tree += sweeper_.trees_in_vector) {
    vectors += splits_in_group_[tree / kSweptTrees];
  }
  const int64_t pages = probe_room_ / sweeper_.probes_in_page;
  const double vector_cost = sweeper_.splits_cost + sweeper_.page_cost * static_cast<double>(pages);
  const auto count = [](const auto& items) { return static_cast<double>(items.size()); };
  return kValueCost * count(probed_inputs_) + sweeper_.thresholds_cost * count(thresholds_) +
         vector_cost * static_cast<double>(vectors) + kLeafCost * count(leaf_offsets_);
}

int64_t SweptForest::scratch_words() const {
  return probe_room_ + (probe_room_ + round_up(model_.trees(), kSweptTrees)) / 8;
}

void SweptForest::add_trees(const InputView& inputs, int64_t row, uint64_t* scratch, int64_t stride,
                            double* scores) const {
  auto* values = reinterpret_cast<double*>(scratch);
  auto* ranks = reinterpret_cast<uint8_t*>(scratch + probe_room_);
  uint8_t* reached = ranks + probe_room_;
  const int64_t blocks = std::ssize(thresholds_in_block_);
  if (blocks > 0) std::fill_n(values + (blocks - 1) * kProbesAtOnce, kProbesAtOnce, 0.0);
  inputs.read_row(row, probed_inputs_, [next = values](double value) mutable { *next++ = value; });
  const int64_t trees = model_.trees();
  sweeper_.sweep({thresholds_.data(), thresholds_in_block_.data(), blocks, splits_.data(),
                  splits_in_group_.data(), trees},
                 values, ranks, reached);
  const int64_t outputs = model_.outputs();
  for (int64_t output = 0; output < outputs; ++output) {
    double sum = scores[output * stride];
    for (int64_t tree = output; tree < trees; tree += outputs) {
      sum += leaves_[leaf_offsets_[tree] + reached[tree]];
    }
    scores[output * stride] = sum;
  }
}

}  // namespace hornbeam::cpu
