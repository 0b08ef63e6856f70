// What the boosting loop asks of a device.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/workers.h"
#include "data/dataset.h"
#include "math/loss_sum.h"
#include "math/random.h"
#include "math/split.h"

namespace hornbeam {

// Outlives the back end that it is given to.
struct TrainingProblem {
  Loss loss;
  std::vector<double> intercepts;  // Where every row's scores start.
  std::vector<Dataset> sets;       // The training set, then the evaluation sets.
  uint32_t first_global_row = 0;   // Keys the row sample, where the rows are part of more.

  const Dataset& training_set() const { return sets.front(); }
};

struct RoundPlan {
  RowSample row_sample;
  // For each output's tree, the features that it may split on: ascending, and possibly none.
  std::vector<std::vector<int32_t>> features;
  // If not empty, these replace the objective's derivatives: by output, then by row. They still
  // pass through weighted(), with the row's weight and the sample.
  std::span<const GradientPair> outside_gradients;
};

struct GrownNode {
  int32_t feature = -1;  // Negative for a leaf.
  int32_t left = 0;      // The right child follows it.
  int32_t bin = 0;
  bool missing_left = false;  // From missing_goes_left.
  float gain = 0;             // From accepted_gain.
  // Leaves only: what leaf_value was given, and the number of active rows.
  int64_t rows = 0;
  Sums sums;
};

// The root comes first. Other nodes may be in any order, and unreachable ones are ignored.
struct GrownTree {
  TreeScale scale;
  bool wide = false;
  std::vector<GrownNode> nodes;
};

struct RoundResult {
  std::vector<GrownTree> trees;  // One for each output.
  std::vector<LossSum> losses;   // One for each evaluation set, after the round.
};

class TrainingBackend {
 public:
  virtual ~TrainingBackend() = default;

  // How many rounds the next run() should be given, to repay the wait for their results.
  virtual int64_t rounds_per_wait() const = 0;

  // Runs the rounds in order. Each computes the derivatives of all outputs from the scores so far,
  // grows a tree for each output, adds its leaves to the scores of every row of every set, and
  // sums the evaluation sets' losses. If it throws, the scores are unspecified.
  virtual std::vector<RoundResult> run(const TreeSettings& settings,
                                       std::span<const RoundPlan> rounds, Workers& workers) = 0;

  // The raw scores of problem.sets[set]: by output, then by row.
  virtual void read_scores(size_t set, std::span<double> scores) = 0;
  virtual void write_scores(size_t set, std::span<const double> scores) = 0;
};

}  // namespace hornbeam
