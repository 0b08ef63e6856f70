#pragma once

#include <map>
#include <optional>

#include "backend/workload.h"
#include "train/pilot.h"

namespace hornbeam {

struct Fit {
  Model model;  // With early stopping, the rounds up to the best.
  History history;
  // For regression: the last evaluation set that is not the training set, or else the pilot's
  // held-out rows. The pilot's errors stand for this model's only if it ran its planned rounds.
  HeldOut held_out;
  FitReport report;
};

class Training;

// Where a fit stands. It is valid only during the observer's call.
struct Progress {
  Training& training;
  const History* history = nullptr;  // Null during the pilot.
  int64_t rounds = 0;
  int64_t planned_rounds = 0;  // Zero if not known.
};

// The members of a cluster all have a hook, or none has.
struct Hooks : OutsideFunctions {
  std::function<bool(const Progress&)> observer;  // After each round. True stops training.
  std::map<std::string, std::string> checkpoint_attributes;
};

// One whole fit: holds rows out, chooses the "auto" parameters, and watches the rounds.
class Training {
 public:
  // With a `start`, n_estimators counts its rounds too.
  Training(std::shared_ptr<TrainingData> data, Params params, TrainerTools tools,
           std::optional<Model> start = {});
  // `sets` are as for TrainingData.
  Training(const Goal& goal, std::vector<LabelledTable> sets, Params params, TrainerTools tools,
           std::optional<Model> start = {});
  Training(const Training&) = delete;
  Training& operator=(const Training&) = delete;

  // Checks and bins the data now, for a caller that has more threads for that than for run().
  void prepare(Workers& workers);
  // Once.
  void run(const Hooks& hooks, Workers& workers);
  // Also after run() has thrown. Nothing if no round was finished.
  std::optional<Fit> finish() &&;

  const Params& params() const { return given_; }

  // For an observer, after the pilot.
  Model model_so_far() const;
  void set(std::string_view name, const Value& value);

 private:
  void arrange(Workers& workers);
  std::shared_ptr<const Prepared> prepared(Workers& workers);
  std::optional<size_t> unseen_set() const;
  // Returns whether training should go on.
  bool choose_params(const Hooks& hooks, Workers& workers);
  void end_pilot();
  void run_rounds(const Hooks& hooks, Workers& workers);
  bool is_out_of_time(const Workers& workers) const;
  const Trainer& running_trainer() const;
  Model described(Model model, const Params& chosen) const;
  void save_checkpoint(const Hooks& hooks, const Workers& workers) const;

  std::shared_ptr<TrainingData> data_;
  Params given_;
  Params chosen_;
  TrainerTools tools_;
  std::optional<Model> start_;
  Stopwatch watch_;
  bool has_outside_objective_ = false;
  std::shared_ptr<Arrangement> arranged_;
  double pilot_began_ = 0;  // By the watch.
  std::optional<Pilot> pilot_;
  std::optional<Pilot::Outcome> piloted_;  // Stands in until the real run has come as far.
  std::optional<Trainer> trainer_;
  HeldOut held_out_;
  FitReport report_;  // Without the trainer's.
};

// What a fit is likely to take, before its data is binned or its "auto" parameters are chosen.
struct FitSize {
  Workload round;
  double rounds = 0;

  double work() const { return round.work() * rounds; }
};

FitSize size_of_fit(const TrainingData& data, const Params& params);

}  // namespace hornbeam
