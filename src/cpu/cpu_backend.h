// The CPU back end's entry points.
#pragma once

#include <memory>

#include "backend/passes.h"
#include "backend/prediction.h"
#include "backend/training.h"

namespace hornbeam::cpu {

inline constexpr int64_t kHistogramBudget = int64_t{256} << 20;

// `histogram_budget` bounds the bytes of stored histograms. It changes the speed, never the model.
std::unique_ptr<TrainingBackend> make_training_backend(const TrainingProblem& problem,
                                                       Workers& workers,
                                                       int64_t histogram_budget = kHistogramBudget);

std::unique_ptr<RowPasses> make_row_passes(const TrainingProblem& problem, Workers& workers);

// For a member of a cluster, all of whose members have the same budget. `rows` may be any device's.
std::unique_ptr<TrainingBackend> make_member_backend(const TrainingProblem& problem,
                                                     std::unique_ptr<RowPasses> rows,
                                                     int64_t histogram_budget = kHistogramBudget);

std::unique_ptr<Predictor> make_predictor(const Model& model);

}  // namespace hornbeam::cpu
