// Chooses the "auto" parameters by a quick run on part of the rows, measured on the rest.
// docs/defaults.md gives the reasons.
#pragma once

#include <memory>
#include <optional>

#include "train/held_out.h"
#include "train/trainer.h"
#include "train/training_data.h"

namespace hornbeam {

inline constexpr int64_t kMostAutoRounds = 10000;

class Pilot {
 public:
  // Called now and then with the rounds so far. True stops the run.
  using Watcher = std::function<bool(int64_t rounds)>;

  // The best of a run, up to its best round.
  struct Outcome {
    Params params;
    double value = 0;
    std::vector<Model> models;  // One for each fold.
  };

  // The arguments outlive it.
  Pilot(Arrangement& data, const Params& params, const TrainerTools& tools,
        const OutsideFunctions& outside, Workers& workers);

  // False if there are too few rows to hold any out.
  bool is_possible() const { return !folds_.empty(); }

  // Returns whether it ran to its end.
  bool run(Workers& workers, const Watcher& watcher);

  // What it has found so far, however it ended.
  std::optional<Outcome> best() const;
  Params choices(const Outcome& outcome) const;
  HeldOut held_out(const Outcome& outcome, Workers& workers) const;
  std::vector<FitReport> reports();

 private:
  struct Fold {
    PilotFold* rows;
    std::optional<Trainer> trainer;
  };

  bool run_trial(const Params& recipe, Workers& workers, const Watcher& watcher);
  void advance(Workers& workers);
  void start_trial(Fold& fold, Workers& workers);
  double summed_loss(int64_t round);
  bool has_levelled_off() const;
  int64_t at_own_rate(int64_t rounds) const;

  const Goal& goal_;
  const Params& given_;
  const TrainerTools& tools_;
  OutsideFunctions outside_;
  std::shared_ptr<std::deque<PilotFold>> divisions_;
  std::vector<Fold> folds_;
  std::vector<double> first_losses_;  // Of each target, in the first trial.
  std::optional<Outcome> earlier_;
  int64_t all_rounds_ = 0;
  // Of the trial that is running.
  Params recipe_;
  Params trial_;  // The same, with the metric that judges it.
  int64_t rounds_ = 0;
  History summed_;  // The sum of the folds' curves.
};

// Fills in what is "auto" for a fit that early stopping will end.
Params open_ended_params(const Params& params);

}  // namespace hornbeam
