#pragma once

#include <span>
#include <vector>

#include "backend/training.h"
#include "cpu/kernels.h"
#include "cpu/ordered_metrics.h"
#include "cpu/ranking.h"
#include "cpu/shards.h"

namespace hornbeam::cpu {

// As kernels take them.
inline const uint32_t* listed_numbers(const Dataset& set) {
  return set.row_numbers.listed.empty() ? nullptr : set.row_numbers.listed.data();
}

// The raw scores of one set's rows, and what is computed from them.
class Scores {
 public:
  Scores(const Kernels& kernels, const TrainingProblem& problem, const Dataset& set,
         Workers& workers);

  // `pairs` has stride() entries for each output.
  void derive(const RoundPlan& plan, GradientPair* pairs, Workers& workers);
  // As in RowPasses, but for any metric.
  double find_largest_loss(size_t metric, Workers& workers);
  int64_t add_losses(double factor, Workers& workers) const;

  // Padded to whole row groups.
  double* of_output(int output) { return &scores_[output * stride_]; }

  void read(std::span<double> scores) const;
  void write(std::span<const double> scores);

  int64_t stride() const { return stride_; }

 private:
  ScoredRows rows_of(int64_t shard) const;
  std::vector<int64_t> sum_spreads(Workers& workers) const;

  const Kernels& kernels_;
  const TrainingProblem& problem_;
  const Dataset& set_;
  Shards shards_;
  int64_t stride_;
  Buffer<double> scores_;
  Buffer<double> losses_;
  QueryRanker ranker_;
  OrderedMetrics ordered_;
};

}  // namespace hornbeam::cpu
