#pragma once

#include <atomic>

#include "backend/prediction.h"
#include "base/lazy.h"
#include "cpu/input_view.h"

namespace hornbeam::cpu {

struct Kernels;
class SlicedForest;

// Gives each call the layout that is estimated to be faster for it.
class CpuPredictor final : public Predictor {
 public:
  // As a PredictionJob.
  struct Job {
    InputView inputs;
    Scale scale = Scale::kRaw;
    std::span<double> predictions;
    std::span<const double> margins;
  };

  explicit CpuPredictor(const Model& model);
  ~CpuPredictor() override;

  void predict(const PredictionJob& job, Workers& workers) const override;
  void predict(const Job& job, Workers& workers) const;

  // Whether one thread would walk that many rows in microseconds, in a layout that is ready.
  bool is_brief(int64_t rows) const { return rows <= most_brief_rows_; }
  // For such a job, on a thread that has the default arithmetic.
  void predict_briefly(const Job& job) const;

 private:
  class RowLayouts;
  struct Tile;

  double walking_cost(int64_t rows) const;
  double slicing_cost(int64_t rows) const;
  const RowLayouts& row_layouts() const;
  template <class AddTrees>
  void predict_tile(const Job& job, const Kernels& kernels, const Tile& tile,
                    AddTrees add_trees) const;
  template <class AddTrees>
  void share_tiles(const Job& job, const Kernels& kernels, Workers& workers, bool share,
                   int tile_rows, int64_t scratch_words, AddTrees add_trees) const;

  const Model& model_;
  double walked_row_cost_ = 0;
  double sliced_row_cost_ = 0;
  double sliced_tile_cost_ = 0;  // However few its rows.
  Lazy<RowLayouts> row_layouts_;
  Lazy<SlicedForest> sliced_;
  mutable std::atomic<int64_t> most_brief_rows_{-1};
};

}  // namespace hornbeam::cpu
