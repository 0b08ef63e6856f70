// The CUDA back end's entry points. A build without CUDA links absent.cpp in its place.
#pragma once

#include <memory>

#include "backend/prediction.h"
#include "backend/training.h"

namespace hornbeam::cuda {

// Throws a DeviceError that says whether the build, the driver or the card is missing.
void require_device(int ordinal);

std::unique_ptr<TrainingBackend> make_training_backend(const TrainingProblem& problem, int ordinal,
                                                       Workers& workers);

// The predictor holds device memory only during a call.
std::unique_ptr<Predictor> make_predictor(const Model& model, int ordinal);

}  // namespace hornbeam::cuda
