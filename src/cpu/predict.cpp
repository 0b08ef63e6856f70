#include "cpu/predict.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/stack_buffer.h"
#include "cpu/cpu_backend.h"
#include "cpu/sliced_forest.h"
#include "cpu/swept_forest.h"
#include "cpu/walked_forest.h"

namespace hornbeam::cpu {
namespace {

// Rough costs in nanoseconds. They choose a layout and a number of threads, never a result.
constexpr double kWalkedLevel = 0.7;
constexpr double kWalkedInput = 0.6;
constexpr double kCachedNodes = 1 << 17;  // Walks of more wait on memory, up to four times as long.
constexpr double kSlicedSplit = 1.6;
constexpr double kSlicedSet = 4;
constexpr double kSlicedTree = 30;
constexpr double kSlicedInput = 50;
constexpr double kSlicedLeaf = 0.25;
constexpr double kSlicedValue = 0.4;
constexpr double kWorthSharing = 15000;

constexpr int kWidestVector = 8;
constexpr int64_t kMostKeysOnStack = 2048;
constexpr int64_t kMostScoresOnStack = 1024;

double count_tested_inputs(const Model& model) {
  std::vector<bool> is_tested(model.inputs());
  double count = 0;
  for (const Node& node : model.nodes) {
    if (node.is_leaf() || is_tested[model.input_of(node)]) continue;
    is_tested[model.input_of(node)] = true;
    ++count;
  }
  return count;
}

int64_t threads_for(double cost, int64_t tasks, const Workers& workers) {
  return cost < kWorthSharing ? 1 : std::min<int64_t>(tasks, workers.size());
}

}  // namespace

struct CpuPredictor::Tile {
  int64_t first_row;
  int rows;
  int64_t stride;  // Between the scores of one output and the next.
  double* scores;
};

// The layouts for a few rows. It keeps its kernels, since reading the environment takes as long as
// walking dozens of trees.
class CpuPredictor::RowLayouts {
 public:
  RowLayouts(const Model& model, double walked_row_cost)
      : kernels_(kernels_for(chosen_instruction_set())), walked_(model) {
    if (!SweptForest::can_hold(model, kernels_.sweeper)) return;
    if (swept_.emplace(model, kernels_.sweeper).row_cost() >= walked_row_cost) swept_.reset();
  }

  const Kernels& kernels() const { return kernels_; }

  int64_t scratch_words(const InputView& inputs, int rows) const {
    const SweptForest* swept = swept_for(inputs);
    return swept != nullptr ? swept->scratch_words() : walked_.scratch_words(rows);
  }

  void add_trees(const InputView& inputs, const Tile& tile, uint64_t* scratch) const {
    const SweptForest* swept = swept_for(inputs);
    if (swept == nullptr) {
      return walked_.add_trees(inputs, tile.first_row, tile.rows, scratch, tile.stride,
                               tile.scores);
    }
    for (int64_t row = 0; row < tile.rows; ++row) {
      swept->add_trees(inputs, tile.first_row + row, scratch, tile.stride, tile.scores + row);
    }
  }

 private:
  // Only walks read several rows of a table's column at once.
  const SweptForest* swept_for(const InputView& inputs) const {
    return swept_ && (inputs.matrix() != nullptr || inputs.rows() == 1) ? &*swept_ : nullptr;
  }

  const Kernels& kernels_;
  WalkedForest walked_;
  std::optional<SweptForest> swept_;
};

CpuPredictor::CpuPredictor(const Model& model) : model_(model) {
  sliced_tile_cost_ = kSlicedSet * static_cast<double>(model.category_sets.size());
  for (int64_t index = 0; index < model.trees(); ++index) {
    const auto leaves = static_cast<double>(model.tree(index).size() + 1) / 2;
    // Trees are walked together until the last has reached a leaf, which is seldom a shallow one.
    const double levels = (std::log2(leaves) + 2 * depth_of(model.tree(index))) / 3;
    walked_row_cost_ += kWalkedLevel * (1 + levels);
    sliced_tile_cost_ +=
        leaves > kMostSlicedLeaves ? INFINITY : kSlicedTree + kSlicedSplit * leaves;
  }
  if (!model.category_sets.empty()) walked_row_cost_ *= 1.5;
  walked_row_cost_ *= std::clamp(static_cast<double>(model.nodes.size()) / kCachedNodes, 1.0, 4.0);
  const double inputs = count_tested_inputs(model);
  walked_row_cost_ += kWalkedInput * inputs;
  sliced_tile_cost_ += kSlicedInput * inputs;
  sliced_row_cost_ = kSlicedLeaf * static_cast<double>(model.trees()) + kSlicedValue * inputs;
}

CpuPredictor::~CpuPredictor() = default;

double CpuPredictor::walking_cost(int64_t rows) const {
  return walked_row_cost_ * static_cast<double>(rows);
}

double CpuPredictor::slicing_cost(int64_t rows) const {
  return sliced_tile_cost_ * static_cast<double>(divide_up(rows, kSliceRows)) +
         sliced_row_cost_ * static_cast<double>(rows);
}

const CpuPredictor::RowLayouts& CpuPredictor::row_layouts() const {
  return row_layouts_.get([&] {
    RowLayouts layouts(model_, walked_row_cost_);
    int64_t rows = 1;
    while (rows <= kSliceRows && walking_cost(rows) < std::min(kWorthSharing, slicing_cost(rows))) {
      ++rows;
    }
    most_brief_rows_ = rows - 1;
    return layouts;
  });
}

template <class AddTrees>
void CpuPredictor::predict_tile(const Job& job, const Kernels& kernels, const Tile& tile,
                                AddTrees add_trees) const {
  const auto [first_row, rows, stride, scores] = tile;
  const int64_t outputs = model_.outputs();
  const auto for_each_score = [&](auto visit) {
    for (int64_t output = 0; output < outputs; ++output) {
      for (int64_t row = 0; row < tile.rows; ++row) {
        visit(tile.scores[output * tile.stride + row], (tile.first_row + row) * outputs + output);
      }
    }
  };
  for (int64_t output = 0; output < outputs; ++output) {
    std::fill_n(scores + output * stride, round_up(rows, kWidestVector), model_.intercepts[output]);
  }
  if (!job.margins.empty()) {
    for_each_score([&](double& score, int64_t index) { score = job.margins[index]; });
  }
  add_trees();
  if (job.scale == Scale::kResponse) {
    kernels.respond(model_.link(), model_.outputs(), rows, stride, scores);
  }
  for_each_score([&](double score, int64_t index) { job.predictions[index] = score; });
}

template <class AddTrees>
void CpuPredictor::share_tiles(const Job& job, const Kernels& kernels, Workers& workers, bool share,
                               int tile_rows, int64_t scratch_words, AddTrees add_trees) const {
  const int64_t stride = round_up(tile_rows, kWidestVector);
  std::vector<std::pair<Buffer<uint64_t>, Buffer<double>>> scratch(share ? workers.size() : 1);
  workers.run_if(share, divide_up(job.inputs.rows(), tile_rows), [&](int64_t task, int worker) {
    auto& [words, scores] = scratch[worker];
    if (scores.empty()) {
      words = Buffer<uint64_t>(scratch_words);
      scores = Buffer<double>(model_.outputs() * stride);
    }
    const int64_t first = task * tile_rows;
    const auto rows = static_cast<int>(std::min<int64_t>(tile_rows, job.inputs.rows() - first));
    const Tile tile{first, rows, stride, scores.data()};
    predict_tile(job, kernels, tile, [&] { add_trees(tile, scratch[worker].first.data()); });
  });
}

void CpuPredictor::predict_briefly(const Job& job) const {
  const RowLayouts& layouts = row_layouts();
  const int64_t row_words = layouts.scratch_words(job.inputs, 1);
  const int64_t rows = job.inputs.rows();
  const int64_t tile_rows =
      rows == 1 ? 1 : std::clamp<int64_t>(kMostKeysOnStack / row_words, 1, kWidestVector);
  StackBuffer<uint64_t, kMostKeysOnStack> keys(tile_rows * row_words);
  StackBuffer<double, kMostScoresOnStack> scores(int64_t{model_.outputs()} * kWidestVector);
  for (int64_t first = 0; first < rows; first += tile_rows) {
    const auto count = static_cast<int>(std::min(tile_rows, rows - first));
    const Tile tile{first, count, kWidestVector, scores.data()};
    predict_tile(job, layouts.kernels(), tile,
                 [&] { layouts.add_trees(job.inputs, tile, keys.data()); });
  }
}

void CpuPredictor::predict(const Job& job, Workers& workers) const {
  const int64_t rows = job.inputs.rows();
  if (rows == 0) return;
  if (is_brief(rows)) return predict_briefly(job);
  const Kernels& kernels = kernels_for(chosen_instruction_set());
  const double walking = walking_cost(rows);
  const double slicing = slicing_cost(rows);
  const int64_t walkers = threads_for(walking, rows, workers);
  const int64_t slicers = threads_for(slicing, divide_up(rows, kSliceRows), workers);
  if (walking / static_cast<double>(walkers) <= slicing / static_cast<double>(slicers)) {
    const RowLayouts& layouts = row_layouts();
    const auto tile_rows =
        static_cast<int>(std::min<int64_t>(WalkedForest::kMostRows, divide_up(rows, walkers)));
    share_tiles(
        job, kernels, workers, walking >= kWorthSharing, tile_rows,
        layouts.scratch_words(job.inputs, tile_rows),
        [&](const Tile& tile, uint64_t* scratch) { layouts.add_trees(job.inputs, tile, scratch); });
  } else {
    const SlicedForest& forest = sliced_.get([&] { return SlicedForest(model_); });
    share_tiles(job, kernels, workers, slicing >= kWorthSharing, kSliceRows, forest.scratch_words(),
                [&](const Tile& tile, uint64_t* slices) {
                  forest.add_trees(kernels, job.inputs, tile.first_row, tile.rows, slices,
                                   tile.scores);
                });
  }
}

void CpuPredictor::predict(const PredictionJob& job, Workers& workers) const {
  predict(Job{InputView(job.inputs), job.scale, job.predictions, job.margins}, workers);
}

std::unique_ptr<Predictor> make_predictor(const Model& model) {
  return std::make_unique<CpuPredictor>(model);
}

}  // namespace hornbeam::cpu
