// The CPU back end's entry points.
#pragma once

#include <memory>

#include "backend/prediction.h"
#include "backend/training.h"

namespace hornbeam::cpu {

inline constexpr int64_t kHistogramBudget = int64_t{256} << 20;

// `histogram_budget` bounds the bytes of stored histograms. It changes the speed, never the model.
std::unique_ptr<TrainingBackend> make_training_backend(const TrainingProblem& problem,
                                                       Workers& workers,
                                                       int64_t histogram_budget = kHistogramBudget);

std::unique_ptr<Predictor> make_predictor(const Model& model);

}  // namespace hornbeam::cpu
