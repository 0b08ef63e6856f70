#pragma once

#include <span>
#include <vector>

#include "backend/training.h"
#include "cpu/kernels.h"
#include "cpu/partition.h"

namespace hornbeam::cpu {

// The raw scores of one set's rows, and what is computed from them.
class Scores {
 public:
  Scores(const Kernels& kernels, const TrainingProblem& problem, const Dataset& set,
         Workers& workers);

  // `pairs` has stride() entries for each output.
  void derive(const RoundPlan& plan, GradientPair* pairs, Workers& workers) const;
  LossSum sum_losses(Workers& workers);

  // For the training set: sums the leaves of a tree just grown, and adds their values, which it
  // returns by node.
  std::vector<double> settle_tree(GrownTree& tree, NodeRows& rows, const GradientPair* pairs,
                                  const TreeSettings& settings, int output, Workers& workers);
  // For an evaluation set.
  void add_tree(const GrownTree& tree, std::span<const double> values, int output,
                Workers& workers);

  void read(std::span<double> scores) const;
  void write(std::span<const double> scores);

  int64_t stride() const { return stride_; }

 private:
  ScoredRows rows_of(int64_t shard) const;
  void route(const GrownTree& tree, std::span<const double> values, std::span<uint32_t> rows,
             uint32_t* spare, double* scores) const;

  const Kernels& kernels_;
  const TrainingProblem& problem_;
  const Dataset& set_;
  Shards shards_;
  int64_t stride_;
  Buffer<double> scores_;
  Buffer<double> losses_;
};

}  // namespace hornbeam::cpu
