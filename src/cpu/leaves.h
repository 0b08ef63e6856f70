#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cpu/partition.h"

namespace hornbeam::cpu {

// Values a grown tree's leaves and adds them to the scores. Rows are tagged with their leaf
// first, so that derivatives and scores are then read in order, whatever the tree's shape.
class Leaves {
 public:
  Leaves(const Kernels& kernels, const TrainingProblem& problem, int threads);

  // Fills in the leaves' sums. `scores` has the tree's output in each set.
  void settle(GrownTree& tree, const NodeRows& rows, const GradientPair* pairs,
              const TreeSettings& settings, std::span<double* const> scores, Workers& workers);

 private:
  struct alignas(128) Scratch {
    std::vector<Sums> sums;
    std::optional<ShardRows> passengers;
    Buffer<LeafTag> tags;
  };

  void find_nodes(const GrownTree& tree);
  void sum_leaves(GrownTree& tree, std::span<const int32_t> leaves, const NodeRows& rows,
                  const GradientPair* pairs, Workers& workers);
  void add_to_evaluation_set(const GrownTree& tree, std::span<const int32_t> leaves,
                             const BinnedMatrix& bins, double* scores, Workers& workers);
  ShardRows& passengers(int worker);
  void route(const GrownTree& tree, ShardRows& rows) const;

  const Kernels& kernels_;
  const TrainingProblem& problem_;
  Buffer<LeafTag> tags_;
  std::vector<Scratch> scratch_;
  std::vector<int32_t> splits_;  // Parents before their children.
  std::vector<int32_t> leaves_;
  std::vector<double> values_;  // By tag.
};

}  // namespace hornbeam::cpu
