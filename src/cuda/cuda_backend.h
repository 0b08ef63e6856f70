// The CUDA back end's entry points. A build without CUDA links absent.cpp in its place.
#pragma once

#include <memory>

#include "backend/explanation.h"
#include "backend/passes.h"
#include "backend/prediction.h"
#include "backend/training.h"

namespace hornbeam::cuda {

// Throws a DeviceError that says whether the build, the driver or the card is missing.
void require_device(int ordinal);

// At least one, or it throws as above. It starts the driver, but makes no context.
int count_cards();

// Does the slow part of a card's first use: makes its context, and loads the training kernels.
// Throws as above.
void start_card(int ordinal);

std::unique_ptr<TrainingBackend> make_training_backend(const TrainingProblem& problem, int ordinal,
                                                       Workers& workers);

std::unique_ptr<TrainingGroup> make_training_group(int ordinal);

// For a member of a cluster.
std::unique_ptr<RowPasses> make_row_passes(const TrainingProblem& problem, int ordinal,
                                           Workers& workers);

// For another library to read. It starts with `values`, and the rest is zeros.
std::shared_ptr<double> make_card_array(int ordinal, int64_t size, std::span<const double> values);
void read_card_array(int ordinal, const double* array, std::span<double> values);

// A model laid out for any card, in host memory. The model must outlive it.
struct FlatModel;
std::shared_ptr<const FlatModel> flatten(const Model& model);

// The predictor holds device memory only during a call.
std::unique_ptr<Predictor> make_predictor(std::shared_ptr<const FlatModel> model, int ordinal);

// So does the explainer. The plan must not have pairs.
std::unique_ptr<Explainer> make_explainer(const ShapPlan& plan, int ordinal);

}  // namespace hornbeam::cuda
