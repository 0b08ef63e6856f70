// The entry points. They throw InputError, DeviceError, std::filesystem::filesystem_error and
// std::bad_alloc, and whatever an InterruptCheck throws.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/prediction.h"
#include "base/error.h"
#include "model/model_file.h"
#include "params/params.h"
#include "train/trainer.h"

namespace hornbeam {

// Bins the data and prepares the device that params.device names. `sets` holds the training set,
// then any evaluation sets, and its memory must outlive the trainer. `outputs` is the number of
// classes for softmax, and otherwise 1.
Trainer make_trainer(Objective objective, int32_t outputs, std::vector<LabelledTable> sets,
                     const Params& params, Workers& workers);

// Makes a trainer and runs it for params.n_estimators rounds, or until it stops early.
Fit train(Objective objective, int32_t outputs, std::vector<LabelledTable> sets,
          const Params& params, const InterruptCheck& interrupt = {});

// A model ready to predict, from any number of threads at once.
class Ensemble {
 public:
  explicit Ensemble(Model model);
  ~Ensemble();
  Ensemble(const Ensemble&) = delete;
  Ensemble& operator=(const Ensemble&) = delete;

  const Model& model() const { return model_; }

  // Fills `predictions` by row, then by output. Of `params` it reads device and n_jobs.
  void predict(const Table& table, Scale scale, const Params& params, std::span<double> predictions,
               const InterruptCheck& interrupt = {}) const;

 private:
  Model model_;
  std::unique_ptr<Predictor> on_cpu_;
};

// "baseline", "avx2" or "avx512": the widest that the processor runs, unless the environment
// variable HORNBEAM_INSTRUCTION_SET names a narrower one.
std::string instruction_set_name();

}  // namespace hornbeam
