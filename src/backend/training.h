// What the boosting loop asks of a device.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/phases.h"
#include "base/workers.h"
#include "data/dataset.h"
#include "math/gradient_sample.h"
#include "math/grown_node.h"
#include "math/loss_sum.h"
#include "math/ordered_metrics.h"

namespace hornbeam {

// Outlives the back end that it is given to.
struct TrainingProblem {
  Loss loss;
  std::vector<double> levels;      // What loss.levels points to.
  std::vector<double> intercepts;  // Where every row's scores start.
  std::vector<Dataset> sets;       // The training set, then the evaluation sets.
  std::vector<Metric> metrics;     // Measured on each evaluation set after each round.
  std::vector<double> discounts;   // rank_discount, up to the longest query of any set.
  std::vector<FeatureRule> feature_rules;
  std::vector<SmallSet> interaction_groups;  // Empty if all columns may interact.

  const Dataset& training_set() const { return sets.front(); }
  Constraints constraints() const {
    return {feature_rules.data(), interaction_groups.empty() ? nullptr : interaction_groups.data()};
  }
};

struct RoundPlan {
  RowSample row_sample;
  GradientSample gradient_sample;  // Applied after weighted(), to each output on its own.
  // For each output's tree, the features that it may split on: ascending, and possibly none. A node
  // may use those that its FeatureFilter allows.
  std::vector<std::vector<int32_t>> features;
  std::vector<ColumnSample> column_samples;
  // If not empty, these replace the objective's derivatives: by output, then by row. They still
  // pass through weighted(), with the row's weight and the sample.
  std::span<const GradientPair> outside_gradients;
};

// The root comes first. Other nodes may be in any order, and unreachable ones are ignored.
struct GrownTree {
  TreeScale scale;
  bool wide = false;
  std::vector<GrownNode> nodes;
};

struct RoundResult {
  std::vector<GrownTree> trees;  // One for each output.
  // After the round: by evaluation set, then by metric. Each is summed with the loss_factor of the
  // set's rows, even where its values are those of queries.
  std::vector<LossSum> losses;
};

// What a fit is about to ask for.
struct Outlook {
  TreeSettings settings;
  int64_t rounds = 0;             // That are likely to remain.
  bool waits_each_round = false;  // As when the caller's functions need the scores.
};

// Where rounds run, and why.
struct Placement {
  std::string device;
  std::string reason;
  std::vector<std::string> warnings;
};

// Thrown by a back end that has lost a device and its scores, but can go on with another. The
// caller starts again from expect(), and writes every set's scores.
struct ScoresLost {};

class TrainingBackend {
 public:
  virtual ~TrainingBackend() = default;

  // These two are for a back end that chooses between devices. The first comes before any other
  // call, and before each run().
  virtual void expect(const Outlook& /*outlook*/, Workers& /*workers*/) {}
  virtual void describe(Placement& /*placement*/) {}

  // How many rounds the next run() should be given, to repay the wait for their results.
  virtual int64_t rounds_per_wait() const = 0;

  // Runs the rounds in order. Each computes the derivatives of all outputs from the scores so far,
  // grows a tree for each output, adds its leaves to the scores of every row of every set, and
  // sums the evaluation sets' metrics. If it throws, the scores are unspecified.
  virtual std::vector<RoundResult> run(const TreeSettings& settings,
                                       std::span<const RoundPlan> rounds, Workers& workers) = 0;

  // The raw scores of problem.sets[set]: by output, then by row.
  virtual void read_scores(size_t set, std::span<double> scores) = 0;
  virtual void write_scores(size_t set, std::span<const double> scores) = 0;

  // Of its construction and its calls, since this was last called.
  virtual PhaseTimes take_times() = 0;
};

// One member's part in a TrainingGroup's run.
struct Errand {
  TrainingBackend* member = nullptr;
  TreeSettings settings;
  std::span<const RoundPlan> rounds;
  std::vector<RoundResult> results;
};

// Models that train on one card at once, with the launches and waits of one. Each has its own
// problem, settings, plans and number of rounds. The group and its members take calls from any
// thread, but only one at a time, and it outlives them.
class TrainingGroup {
 public:
  virtual ~TrainingGroup() = default;

  // Members of the same problem, by address, share its copy on the card.
  virtual std::unique_ptr<TrainingBackend> add(const TrainingProblem& problem,
                                               Workers& workers) = 0;

  // Gives each errand, all of different members, what its member's run() would. Each member's
  // times get the whole run's. If it throws, the scores of these members are unspecified.
  virtual void run(std::span<Errand> errands, Workers& workers) = 0;
};

}  // namespace hornbeam
