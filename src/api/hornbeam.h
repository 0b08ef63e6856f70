// The entry points. They throw InputError, DeviceError, std::filesystem::filesystem_error and
// std::bad_alloc, and whatever an InterruptCheck throws.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "api/device.h"
#include "api/explain.h"
#include "api/real_machine.h"
#include "backend/prediction.h"
#include "base/error.h"
#include "base/lazy.h"
#include "cuda/cuda_backend.h"
#include "data/dense_matrix.h"
#include "devices/batch.h"
#include "model/model_file.h"
#include "params/params.h"
#include "train/training.h"

namespace hornbeam {

namespace cpu {
class CpuPredictor;
}

// For the device that params.device names, which must be usable.
TrainerTools tools_for(const Params& params);

// Bins the data and prepares the device. `sets` holds the training set, then any evaluation sets,
// and its memory must outlive the trainer.
Trainer make_trainer(const Goal& goal, std::vector<LabelledTable> sets, const Params& params,
                     Workers& workers);

// A whole fit. Use a Training to continue a model, or to keep the rounds of a fit that throws.
Fit train(const Goal& goal, std::vector<LabelledTable> sets, const Params& params,
          const Hooks& hooks = {}, const InterruptCheck& interrupt = {},
          const Cluster& cluster = {});

// Starts many fits at once. Of `params` it reads device and n_jobs, for all of them together.
std::unique_ptr<Batch> train_many(std::vector<Batch::Job> jobs, const Params& params);

// A model ready to predict, from any number of threads at once.
class Ensemble {
 public:
  explicit Ensemble(Model model);
  ~Ensemble();
  Ensemble(const Ensemble&) = delete;
  Ensemble& operator=(const Ensemble&) = delete;

  const Model& model() const { return model_; }
  const Explanations& explanations() const { return explanations_; }

  // Fills `predictions` by row, then by output. Any `margins` have the same layout, and stand in
  // for the intercepts. Of `params` it reads device and n_jobs.
  // Returns a warning if "auto" met a card that failed.
  std::string predict(const Table& table, Scale scale, const Params& params,
                      std::span<double> predictions, std::span<const double> margins = {},
                      const InterruptCheck& interrupt = {}) const;
  // The same, at no cost for the columns that the trees do not use.
  std::string predict(const DenseMatrix& matrix, Scale scale, const Params& params,
                      std::span<double> predictions, std::span<const double> margins = {},
                      const InterruptCheck& interrupt = {}) const;
  // Whether a matrix of that many rows would take only microseconds.
  bool is_brief(int64_t rows, const Params& params) const;

  // Fills `leaves` by row, then by tree, with each leaf's index among its tree's nodes.
  void find_leaves(const Table& table, const Params& params, std::span<int32_t> leaves,
                   const InterruptCheck& interrupt = {}) const;

 private:
  Model model_;
  Explanations explanations_{model_};
  std::unique_ptr<cpu::CpuPredictor> on_cpu_;
  Lazy<std::shared_ptr<const cuda::FlatModel>> for_cards_;
  mutable RowPaces paces_;
};

// Turns raw predictions, by row and then by output, into responses.
void to_responses(Link link, int32_t outputs, std::span<double> scores);

using cuda::make_card_array;
using cuda::read_card_array;

// "baseline", "avx2" or "avx512": the widest that the processor runs, unless the environment
// variable HORNBEAM_INSTRUCTION_SET names a narrower one.
std::string instruction_set_name();

}  // namespace hornbeam
