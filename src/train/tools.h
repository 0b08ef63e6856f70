#pragma once

#include <functional>
#include <memory>

#include "backend/prediction.h"
#include "backend/training.h"
#include "data/cuts.h"
#include "train/layouts.h"

namespace hornbeam {

// What training needs of the layers beside it.
struct TrainerTools {
  using MakeBackend =
      std::function<std::unique_ptr<TrainingBackend>(const TrainingProblem&, Workers&)>;

  std::function<BinnedMatrix(const Table&, const Cuts&, Workers&)> bin;
  MakeBackend make_backend;
  MakeBackend make_host_backend;  // For work too small to be worth a wait.
  std::function<std::unique_ptr<Predictor>(const Model&)> make_predictor;
  Placement placement;  // Unless the back end describes its own.
};

// The margins and the result are by output, then by row.
inline RowVector<double> predict_set(const Model& model, const Table& inputs,
                                     std::span<const double> margins, Scale scale,
                                     const TrainerTools& tools, Workers& workers) {
  RowVector<double> by_row(inputs.rows * model.outputs());
  tools.make_predictor(model)->predict(
      {inputs, scale, by_row, transposed(margins, model.outputs())}, workers);
  return model.outputs() == 1 ? std::move(by_row) : transposed(by_row, inputs.rows);
}

}  // namespace hornbeam
