#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/training.h"
#include "cpu/gradients.h"
#include "cpu/partition.h"

namespace hornbeam::cpu {

// Sums a grown tree's leaves and adds their values to the scores. Rows are tagged with their leaf
// first, so that derivatives and scores are then read in order, whatever the tree's shape.
class Leaves {
 public:
  Leaves(const Kernels& kernels, const TrainingProblem& problem, const NodeRows& rows,
         RowCells& cells);

  // Tags the rows with their places among the `leaves`, and fills in their rows and sums.
  void sum(GrownTree& tree, std::span<const int32_t> leaves, const GradientPair* pairs,
           Workers& workers);
  // `scores` has the tree's output in each set.
  void add(const GrownTree& tree, std::span<double* const> scores, Workers& workers);

 private:
  struct Stop {
    int32_t node = 0;   // In the tree.
    int32_t place = 0;  // In the passengers' ShardRows.
  };
  // Passengers are rows that took no part in growing the tree.
  struct alignas(128) Scratch {
    std::vector<Sums> sums;
    std::optional<ShardRows> passengers;
    std::vector<Stop> stops;
    Buffer<LeafTag> tags;
  };

  void add_to_evaluation_set(const GrownTree& tree, const BinnedMatrix& bins, double* scores,
                             Workers& workers);
  Scratch& with_passengers(int worker);
  std::vector<TaggedNode> route_passengers(const GrownTree& tree, Scratch& scratch) const;

  const Kernels& kernels_;
  const TrainingProblem& problem_;
  const NodeRows& rows_;
  RowCells& cells_;
  std::vector<Scratch> scratch_;
  std::vector<TaggedNode> leaves_;  // By tag.
  std::vector<double> values_;      // By tag.
  std::vector<LeafTag> tags_;       // By node.
};

}  // namespace hornbeam::cpu
