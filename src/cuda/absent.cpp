#include "base/error.h"
#include "cuda/cuda_backend.h"

namespace hornbeam::cuda {
namespace {

[[noreturn]] void refuse_cuda() {
  throw DeviceError(
      "this build of hornbeam has no CUDA back end: install it again with nvcc on PATH");
}

}  // namespace

void require_device(int /*ordinal*/) { refuse_cuda(); }

int count_cards() { refuse_cuda(); }

void start_card(int /*ordinal*/) { refuse_cuda(); }

std::unique_ptr<TrainingGroup> make_training_group(int /*ordinal*/) { refuse_cuda(); }

std::unique_ptr<TrainingBackend> make_training_backend(const TrainingProblem& /*problem*/,
                                                       int /*ordinal*/, Workers& /*workers*/) {
  refuse_cuda();
}

std::unique_ptr<RowPasses> make_row_passes(const TrainingProblem& /*problem*/, int /*ordinal*/,
                                           Workers& /*workers*/) {
  refuse_cuda();
}

std::shared_ptr<double> make_card_array(int /*ordinal*/, int64_t /*size*/,
                                        std::span<const double> /*values*/) {
  refuse_cuda();
}

void read_card_array(int /*ordinal*/, const double* /*array*/, std::span<double> /*values*/) {
  refuse_cuda();
}

std::shared_ptr<const FlatModel> flatten(const Model& /*model*/) { refuse_cuda(); }

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps it.
std::unique_ptr<Predictor> make_predictor(std::shared_ptr<const FlatModel> /*model*/,
                                          int /*ordinal*/) {
  refuse_cuda();
}

std::unique_ptr<Explainer> make_explainer(const ShapPlan& /*plan*/, int /*ordinal*/) {
  refuse_cuda();
}

}  // namespace hornbeam::cuda
