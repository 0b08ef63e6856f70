// Lays trees' dense features out in groups, which fixes the layout of their panels and histograms.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cuda/demand.h"
#include "cuda/state.h"

namespace hornbeam::cuda {

// A tree's features go by falling number of codes, so that one with many does not widen many with
// few, and no group has more codes than the one before.
std::vector<FeatureGroup> group_features(const TrainingProblem& problem,
                                         std::span<const int32_t> features);

inline int64_t lines_of(std::span<const FeatureGroup> groups) {
  return groups.empty() ? 0 : groups.back().first_line + groups.back().codes;
}

// Those of all the trees of some rounds.
class FeatureGroups {
 public:
  FeatureGroups(const TrainingProblem& problem, std::span<const RoundPlan> rounds);

  // Whether the trees differ in their features.
  bool vary() const { return starts_.size() > 2; }

  // Trees count by round, then by output.
  std::span<const FeatureGroup> of_tree(int64_t tree) const;

  // Fills in the most that any choice of as many features can need, so that the next rounds fit
  // too. `falling_codes` comes from codes_by_falling_number.
  void bound(std::span<const int32_t> falling_codes, Sizes& sizes) const;

 private:
  void add_tree(const TrainingProblem& problem, std::span<const int32_t> features);

  std::vector<FeatureGroup> groups_;
  std::vector<int64_t> starts_{0};  // For each tree, or for one that stands for all, then the end.
  int64_t most_groups_ = 0;
};

// How many codes each dense feature uses.
std::vector<int32_t> codes_by_falling_number(std::span<const FeatureCodes> features);

}  // namespace hornbeam::cuda
