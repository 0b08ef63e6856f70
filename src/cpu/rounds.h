#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "backend/passes.h"
#include "base/clock.h"

namespace hornbeam::cpu {

// A back end that runs its rounds from the host, pass by pass.
class Rounds : public TrainingBackend {
 public:
  int64_t rounds_per_wait() const override { return 1; }
  std::vector<RoundResult> run(const TreeSettings& settings, std::span<const RoundPlan> rounds,
                               Workers& workers) override;
  void read_scores(size_t set, std::span<double> scores) override {
    passes().read_scores(set, scores);
  }
  void write_scores(size_t set, std::span<const double> scores) override {
    passes().write_scores(set, scores);
  }
  PhaseTimes take_times() override { return std::exchange(times_, {}); }

 protected:
  explicit Rounds(const TrainingProblem& problem) : problem_(problem) {}

  const TrainingProblem& problem() const { return problem_; }
  PhaseTimes& times() { return times_; }

  virtual RowPasses& passes() = 0;
  // One for each output.
  virtual void add_trees(const TreeSettings& settings, const RoundPlan& plan,
                         std::span<GrownTree> trees, Workers& workers) = 0;
  // Fills in one metric's entries.
  virtual void measure(size_t metric, std::span<LossSum> losses, Workers& workers);

  // Its place among a round's losses.
  size_t place_of(size_t set, size_t metric) const {
    return (set - 1) * problem_.metrics.size() + metric;
  }

 private:
  const TrainingProblem& problem_;
  PhaseTimes times_;
};

}  // namespace hornbeam::cpu
