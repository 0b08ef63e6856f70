// The entry points of cuda_backend.h, with other than the default tuning.
#pragma once

#include "cuda/cuda_backend.h"
#include "cuda/tuning.h"

namespace hornbeam::cuda {

std::unique_ptr<TrainingBackend> make_training_backend(const TrainingProblem& problem, int ordinal,
                                                       const Tuning& tuning, Workers& workers);

std::unique_ptr<TrainingGroup> make_training_group(int ordinal, const Tuning& tuning);

std::unique_ptr<RowPasses> make_row_passes(const TrainingProblem& problem, int ordinal,
                                           const Tuning& tuning, Workers& workers);

std::unique_ptr<Predictor> make_predictor(std::shared_ptr<const FlatModel> model, int ordinal,
                                          const Tuning& tuning);

std::unique_ptr<Explainer> make_explainer(const ShapPlan& plan, int ordinal, const Tuning& tuning);

}  // namespace hornbeam::cuda
