#include <algorithm>
#include <atomic>

#include "cpu/cpu_backend.h"
#include "cpu/tiled_forest.h"

namespace hornbeam::cpu {
namespace {

// Below this, ranking a tile's values costs more than it saves.
constexpr int64_t kFewestTileRows = 8;
// Rows times trees.
constexpr int64_t kWorkWorthSharing = 100000;

double leaf_reached(const Node* tree, const double* row) {
  const Node* node = tree;
  while (!node->is_leaf()) {
    const bool left = value_goes_left(row[node->feature], node->threshold, node->missing_left);
    node = tree + node->left + (left ? 0 : 1);
  }
  return node->value;
}

class CpuPredictor final : public Predictor {
 public:
  explicit CpuPredictor(const Model& model) : model_(model) {}
  ~CpuPredictor() override { delete forest_.load(); }
  CpuPredictor(const CpuPredictor&) = delete;
  CpuPredictor& operator=(const CpuPredictor&) = delete;

  void predict(const Table& table, Scale scale, std::span<double> predictions,
               Workers& workers) const override {
    const Kernels& kernels = kernels_for(chosen_instruction_set());
    const int64_t outputs = model_.outputs();
    const int64_t tiles = divide_up(table.rows, kTileRows);
    const bool share = table.rows * model_.trees() >= kWorkWorthSharing;
    std::vector<Scratch> scratch(share ? workers.size() : 1);
    const TiledForest* forest = table.rows < kFewestTileRows ? nullptr : &tiled_forest();
    const auto predict_tile = [&](int64_t tile, int worker) {
      const int64_t first = tile * kTileRows;
      const auto rows = static_cast<int>(std::min<int64_t>(kTileRows, table.rows - first));
      double* scores = start_tile(scratch[worker], forest, rows);
      if (forest == nullptr) {
        walk_rows(table, rows, scores);
      } else {
        forest->add_trees(kernels, table, first, rows, scratch[worker].codes.data(), scores);
      }
      if (scale == Scale::kResponse) {
        kernels.respond({model_.objective, model_.outputs()}, rows, scores);
      }
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t output = 0; output < outputs; ++output) {
          predictions[(first + row) * outputs + output] = scores[output * kTileRows + row];
        }
      }
    };
    if (share) return workers.run(tiles, predict_tile);
    for (int64_t tile = 0; tile < tiles; ++tile) predict_tile(tile, 0);
  }

 private:
  struct Scratch {
    Buffer<uint8_t> codes;
    Buffer<double> scores;
  };

  double* start_tile(Scratch& scratch, const TiledForest* forest, int rows) const {
    if (scratch.scores.empty()) {
      scratch.scores = Buffer<double>(int64_t{model_.outputs()} * kTileRows);
      if (forest != nullptr) scratch.codes = Buffer<uint8_t>(forest->scratch_bytes());
    }
    for (int64_t output = 0; output < model_.outputs(); ++output) {
      std::fill_n(&scratch.scores[output * kTileRows], round_up(rows, 8),
                  model_.intercepts[output]);
    }
    return scratch.scores.data();
  }

  void walk_rows(const Table& table, int rows, double* scores) const {
    std::vector<double> values(table.columns.size());
    for (int64_t row = 0; row < rows; ++row) {
      for (size_t f = 0; f < values.size(); ++f)
        table.columns[f].read(row, std::span(&values[f], 1));
      for (int64_t tree = 0, output = 0; tree < model_.trees(); ++tree) {
        scores[output * kTileRows + row] += leaf_reached(model_.tree(tree).data(), values.data());
        if (++output == model_.outputs()) output = 0;
      }
    }
  }

  // Built on first use, with no lock that a fork could leave held.
  const TiledForest& tiled_forest() const {
    const TiledForest* known = forest_.load();
    if (known != nullptr) return *known;
    auto built = std::make_unique<TiledForest>(model_);
    return forest_.compare_exchange_strong(known, built.get()) ? *built.release() : *known;
  }

  const Model& model_;
  mutable std::atomic<const TiledForest*> forest_{nullptr};
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(const Model& model) {
  return std::make_unique<CpuPredictor>(model);
}

}  // namespace hornbeam::cpu
