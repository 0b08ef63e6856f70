#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "train/blending.h"
#include "train/outside_derivatives.h"
#include "train/prepared.h"
#include "train/report.h"
#include "train/whole_set.h"

namespace hornbeam {

struct History {
  std::vector<std::string> metrics;
  // By evaluation set, then by metric, then by round from first_round.
  std::vector<std::vector<std::vector<double>>> values;
  int64_t first_round = 0;
  // Of the last metric on the last set. Rounds count from zero, and ties go to the earliest.
  int64_t best_round = -1;
  double best_value = 0;
  bool rises = false;      // Whether that metric is better when higher.
  int64_t wide_trees = 0;  // How many trees needed wide histogram cells.

  void note(int64_t round, double value) {
    if (best_round >= 0 && !(rises ? value > best_value : value < best_value)) return;
    best_round = round;
    best_value = value;
  }
};

// The caller's own objective and metric. Their arrays are by output, then by row.
struct OutsideFunctions {
  // Fills in derivatives of raw scores, before weights. The scores start from zero.
  std::function<void(const LabelledTable& set, std::span<const double> scores,
                     std::span<double> gradients, std::span<double> hessians)>
      objective;
  // Comes after the built-in metrics. On a cluster it sees the labels of all members' rows.
  std::function<double(const LabelledTable& set, std::span<const double> predictions)> metric;
  std::string metric_name;
  bool metric_rises = false;
};

// The boosting loop, for every device and API. Its whole state is the model and the history.
// Parameters that are still "auto" take their plain values. Those that concern a whole fit, such
// as class_weight and validation_fraction, are Training's.
class Trainer {
 public:
  // Called after each round. True stops the run.
  using AfterRound = std::function<bool()>;
  using Readings = std::vector<std::vector<double>>;

  // `params` are valid, and agree with those that the data was prepared with.
  Trainer(std::shared_ptr<const Prepared> data, const Params& params, TrainerTools tools,
          Workers& workers, OutsideFunctions outside = {});
  // Checks and prepares the sets first.
  Trainer(const Goal& goal, std::vector<LabelledTable> sets, const Params& params,
          const TrainerTools& tools, Workers& workers);

  // Adds up to `rounds` rounds: fewer if training stops early. If it throws, the model holds the
  // rounds that were finished, and training can go on from there.
  void run(int64_t rounds, Workers& workers, const AfterRound& after_round = {});

  // Adds one round, of `rounds_left` that are planned. A device may run some of the others ahead.
  void step(int64_t rounds_left, Workers& workers);

  // How many are likely to follow those of the next run(), for choosing a device.
  void expect_later_rounds(int64_t rounds) { later_rounds_ = rounds; }

  // Adds one round from the caller's derivatives, by output and then by row, before weights.
  void run_with(std::span<const double> gradients, std::span<const double> hessians,
                Workers& workers);

  // Applies to later rounds. Those that shape the data or the loss cannot change.
  void set_params(const Params& params);

  // Goes on from another model: a checkpoint, one from another device, or this one with trees
  // dropped or reweighted. The history starts afresh, with that model as the best so far.
  void resume(Model model, Workers& workers);

  // The raw scores of a set under the model so far: by output, then by row.
  std::vector<double> scores(size_t set, Workers& workers);
  // The training set's, without the rounds that the next one leaves out.
  std::vector<double> scores_to_learn_from(Workers& workers);

  // The metrics of the model so far: by evaluation set, then by metric.
  Readings measure(Workers& workers);

  int64_t rounds_per_wait() const { return backend_->rounds_per_wait(); }
  bool stopped_early() const;
  // The rounds that a fit would keep: with early stopping, those up to the best.
  int64_t useful_rounds() const;
  const Model& model() const { return model_; }
  Model take_model() && { return std::move(model_); }
  const History& history() const { return history_; }
  const Params& params() const { return params_; }
  const Features& features() const { return features_; }
  const Units& units() const { return data_->units(); }
  FitReport& report() { return report_; }

 private:
  template <class Use>
  auto with_scores(int64_t rounds, Workers& workers, Use use);
  bool needs_scores() const;
  int64_t likely_rounds(int64_t most) const;
  void run_ahead(int64_t rounds_left, Workers& workers);
  void run_outside_objective(Workers& workers);
  void run_derivatives(std::span<const double> gradients, std::span<const double> hessians,
                       Workers& workers);
  void run_plans(std::span<const RoundPlan> plans, const Units& units, Workers& workers);
  void record_next(Workers& workers);
  void drop_rounds_ahead();
  RoundPlan plan(int64_t round) const;
  Readings readings(const RoundResult& result, const Cluster& cluster);
  std::vector<double> read_scores(size_t set);
  std::vector<std::vector<double>> read_all_scores();
  RowVector<double> predict(const Model& model, size_t set, std::span<const double> margins,
                            Workers& workers) const;
  void refresh_scores(Workers& workers);
  void plan_blend(Workers& workers);
  const std::vector<LabelledTable>& sets() const { return data_->sets(); }

  std::shared_ptr<const Prepared> data_;
  Params params_;
  TrainerTools tools_;
  OutsideFunctions outside_;
  OutsideDerivatives outside_derivatives_;
  std::vector<WholeSet> whole_sets_;  // The evaluation sets, for an outside metric.
  Features features_;
  std::unique_ptr<TrainingBackend> backend_;
  Placement placement_;
  FitReport report_;
  int64_t later_rounds_ = 0;
  bool scores_match_model_ = true;
  // Rounds that the back end has run and the model does not have yet.
  struct {
    std::deque<RoundResult> results;
    TreeSettings settings;
    Units units;
    double seconds = 0;
    bool were_dropped = false;  // Then the caller is likely to drop more.
  } ahead_;
  std::optional<Blending> blending_;  // From the first round that may leave others out.
  std::optional<Readings> latest_;
  Model model_;
  History history_;
};

}  // namespace hornbeam
