#pragma once

#include <memory>
#include <vector>

#include "backend/passes.h"
#include "cpu/row_layout.h"
#include "cpu/scores.h"

namespace hornbeam::cpu {

class HostTree;

// What all of the CPU's trees share: the codes by row, the scores and the derivatives.
class HostRows final : public RowPasses {
 public:
  // That many threads will share each tree.
  HostRows(const TrainingProblem& problem, int tree_threads, Workers& workers);
  ~HostRows() override;

  void derive(const RoundPlan& plan, Workers& workers) override {
    scores_[0].derive(plan, pairs_.data(), workers);
  }
  TreePasses& tree() override;
  double find_largest_loss(size_t set, size_t metric, Workers& workers) override {
    return scores_[set].find_largest_loss(metric, workers);
  }
  int64_t add_losses(size_t set, double factor, Workers& workers) override {
    return scores_[set].add_losses(factor, workers);
  }
  void read_scores(size_t set, std::span<double> scores) override { scores_[set].read(scores); }
  void write_scores(size_t set, std::span<const double> scores) override {
    scores_[set].write(scores);
  }

  const Kernels& kernels() const { return kernels_; }
  const TrainingProblem& problem() const { return problem_; }
  const RowLayout& layout() const { return layout_; }
  GradientPair* pairs_of(int output) { return &pairs_[output * scores_[0].stride()]; }
  double* scores_of(size_t set, int output) { return scores_[set].of_output(output); }

 private:
  const Kernels& kernels_;
  const TrainingProblem& problem_;
  int tree_threads_;
  RowLayout layout_;
  std::vector<Scores> scores_;
  Buffer<GradientPair> pairs_;
  std::unique_ptr<HostTree> tree_;
};

}  // namespace hornbeam::cpu
