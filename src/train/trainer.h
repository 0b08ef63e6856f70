#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "backend/training.h"
#include "data/cuts.h"
#include "model/model.h"
#include "params/params.h"
#include "train/labelled_table.h"
#include "train/units.h"

namespace hornbeam {

struct History {
  std::string_view metric;                  // "rmse" or "log_loss".
  std::vector<std::vector<double>> losses;  // By evaluation set, then by round.
  int64_t best_round = -1;                  // From zero, on the last set. Ties go to the earliest.
  int64_t wide_trees = 0;                   // How many trees needed wide histogram cells.
};

struct Fit {
  Model model;  // With early stopping, the rounds up to the best.
  History history;
};

// What the trainer needs of the layers beside it.
struct TrainerTools {
  std::function<BinnedMatrix(const Table&, const Cuts&, Workers&)> bin;
  std::function<std::unique_ptr<TrainingBackend>(const TrainingProblem&, Workers&)> make_backend;
  // Raw scores by row, then by output.
  std::function<void(const Model&, const Table&, std::span<double>, Workers&)> predict;
};

// The boosting loop, for every device and API. Its whole state is the model and the history.
class Trainer {
 public:
  Trainer(Objective objective, int32_t outputs, std::vector<LabelledTable> sets,
          const Params& params, TrainerTools tools, Workers& workers);

  // Adds up to `rounds` rounds: fewer if training stops early. If it throws, the model holds the
  // rounds that were finished, and training can go on from there.
  void run(int64_t rounds, Workers& workers);

  // Adds one round from the caller's derivatives, by output and then by row, before weights.
  void run_with(std::span<const double> gradients, std::span<const double> hessians,
                Workers& workers);

  // Applies to later rounds. The bins cannot change.
  void set_params(const Params& params);

  // Goes on from another state: a checkpoint, a model from another device, or this model with
  // trees dropped or reweighted.
  void resume(Model model, History history);

  // The raw scores of a set under the model so far: by output, then by row.
  std::vector<double> scores(size_t set, Workers& workers);

  Fit finish() &&;

  bool stopped_early() const;
  const Model& model() const { return model_; }
  const History& history() const { return history_; }
  const Cuts& cuts() const { return cuts_; }

 private:
  RoundPlan plan_round(int64_t round) const;
  void run_plans(std::span<const RoundPlan> plans, const Units& units, Workers& workers);
  void record(const RoundResult& result, const TreeSettings& settings, const Units& units);
  void refresh_scores(Workers& workers);

  std::vector<LabelledTable> sets_;
  Params params_;
  TrainerTools tools_;
  Units units_;
  std::vector<double> total_weights_;  // Normalised, for each set.
  Cuts cuts_;
  std::vector<int32_t> varying_features_;
  std::unique_ptr<TrainingProblem> problem_;
  std::unique_ptr<TrainingBackend> backend_;
  bool scores_match_model_ = true;
  Model model_;
  History history_;
};

}  // namespace hornbeam
