#pragma once

#include <vector>

#include "backend/passes.h"
#include "cpu/finder.h"
#include "cpu/grower.h"

namespace hornbeam::cpu {

// Takes a tree from its derivatives to the scores, and combines each pass over the cluster.
class TreeMaker {
 public:
  TreeMaker(const TrainingProblem& problem, TreePasses& rows, Finder& finder)
      : problem_(problem), rows_(rows), finder_(finder), grower_(rows, finder) {}

  GrownTree add_tree(const TreeSettings& settings, const RoundPlan& plan, int output,
                     PhaseTimes& times, Workers& workers);

 private:
  struct Root {
    TreeScale scale;
    SplitRules rules;
    Sums total;
  };

  void sample_rows(const GradientSample& sample, Workers& workers);
  Root make_cells(const TreeSettings& settings, Workers& workers);
  void sum_leaves(GrownTree& tree, Workers& workers);
  void value_leaves(GrownTree& tree, int output, const TreeSettings& settings, Workers& workers);

  const TrainingProblem& problem_;
  TreePasses& rows_;
  Finder& finder_;
  Grower grower_;
  std::vector<int32_t> leaves_;
  std::vector<ValueSpan> spans_;
};

}  // namespace hornbeam::cpu
