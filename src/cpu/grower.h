#pragma once

#include <vector>

#include "backend/passes.h"
#include "base/clock.h"
#include "cpu/finder.h"

namespace hornbeam::cpu {

// Decides the shape of one tree at a time. The members of a cluster must ask for the same
// histograms, so there it goes by nothing that they may differ in, such as their rows or threads.
class Grower {
 public:
  Grower(TreePasses& rows, Finder& finder) : rows_(rows), finder_(finder) {}

  // From the planted root, whose cells add up to `total`. The leaves are still to be summed.
  std::vector<GrownNode> grow(const TreeSearch& tree, const Sums& total,
                              const TreeSettings& settings, PhaseTimes& times, Workers& workers);

 private:
  struct Candidate {
    NodeLimits limits;
    int64_t rows = 0;  // This member's.
    Sums total;
    Sums left;
    GrownNode split;  // Its gain is zero if the node must stay a leaf.
    Histogram* histogram = nullptr;
  };

  void grow_depth_wise(Workers& workers);
  void grow_best_first(Workers& workers);
  void expand(std::span<const int32_t> parents, bool search_children, Workers& workers);
  void request_children(int32_t parent);
  SearchRequest& request(int32_t node);
  void search(Workers& workers);
  void accept(int32_t node, const Finding& found, Histogram* histogram);
  bool is_searchable(const Candidate& node) const;
  bool is_worth_keeping(const Candidate& node) const;

  TreePasses& rows_;
  Finder& finder_;
  bool is_alone_ = true;
  TreeSettings settings_;
  TreeSearch tree_;
  std::vector<GrownNode> nodes_;
  std::vector<Candidate> candidates_;
  std::vector<SearchRequest> requests_;
  double search_seconds_ = 0;
};

}  // namespace hornbeam::cpu
