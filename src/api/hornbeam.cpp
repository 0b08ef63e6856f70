#include "api/hornbeam.h"

#include "api/device.h"
#include "cpu/binning.h"
#include "cpu/cpu_backend.h"
#include "cuda/cuda_backend.h"

namespace hornbeam {

Trainer make_trainer(Objective objective, int32_t outputs, std::vector<LabelledTable> sets,
                     const Params& params, Workers& workers) {
  const Device device = usable_device(params);
  TrainerTools tools;
  tools.bin = cpu::bin_table;
  tools.make_backend = [device](const TrainingProblem& problem, Workers& team) {
    return device.is_cuda ? cuda::make_training_backend(problem, device.ordinal, team)
                          : cpu::make_training_backend(problem, team);
  };
  tools.predict = [](const Model& model, const Table& table, std::span<double> scores,
                     Workers& team) {
    cpu::make_predictor(model)->predict(table, Scale::kRaw, scores, team);
  };
  return {objective, outputs, std::move(sets), params, std::move(tools), workers};
}

Fit train(Objective objective, int32_t outputs, std::vector<LabelledTable> sets,
          const Params& params, const InterruptCheck& interrupt) {
  params.validate();
  Workers workers(thread_count(params), interrupt);
  Trainer trainer = make_trainer(objective, outputs, std::move(sets), params, workers);
  trainer.run(params.n_estimators, workers);
  return std::move(trainer).finish();
}

Ensemble::Ensemble(Model model) : model_(std::move(model)), on_cpu_(cpu::make_predictor(model_)) {}

Ensemble::~Ensemble() = default;

void Ensemble::predict(const Table& table, Scale scale, const Params& params,
                       std::span<double> predictions, const InterruptCheck& interrupt) const {
  if (std::ssize(table.columns) != model_.features) {
    // scikit-learn's estimator checks look for this wording.
    refuse("X has ", table.columns.size(), " features, but hornbeam is expecting ", model_.features,
           " features as input");
  }
  if (std::ssize(predictions) != table.rows * model_.outputs()) {
    refuse("there must be room for ", table.rows * model_.outputs(), " predictions");
  }
  const Device device = usable_device(params);
  Workers workers(thread_count(params), interrupt);
  if (table.rows == 0) return;
  if (device.is_cuda) {
    cuda::make_predictor(model_, device.ordinal)->predict(table, scale, predictions, workers);
  } else {
    on_cpu_->predict(table, scale, predictions, workers);
  }
}

std::string instruction_set_name() { return cpu::name_of(cpu::chosen_instruction_set()); }

}  // namespace hornbeam
