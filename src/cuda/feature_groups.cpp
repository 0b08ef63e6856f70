#include "cuda/feature_groups.h"

#include <algorithm>
#include <functional>
#include <iterator>

namespace hornbeam::cuda {

FeatureGroups::FeatureGroups(const TrainingProblem& problem, std::span<const RoundPlan> rounds) {
  const std::vector<int32_t>& first = rounds.front().features.front();
  const auto keeps_first = [&](const RoundPlan& round) {
    return std::ranges::count(round.features, first) == std::ssize(round.features);
  };
  if (std::ranges::all_of(rounds, keeps_first)) {
    add_tree(problem, first);
    return;
  }
  for (const RoundPlan& round : rounds) {
    for (const std::vector<int32_t>& features : round.features) add_tree(problem, features);
  }
}

std::vector<FeatureGroup> group_features(const TrainingProblem& problem,
                                         std::span<const int32_t> features) {
  const std::span<const FeatureCodes> codes = problem.training_set().bins.features;
  const auto used_codes = [&](int32_t feature) { return codes[feature].used_codes(); };
  std::vector<int32_t> dense;
  dense.reserve(features.size());
  std::ranges::copy_if(features, std::back_inserter(dense),
                       [&](int32_t feature) { return !codes[feature].is_sparse(); });
  if (!std::ranges::is_sorted(dense, std::greater{}, used_codes)) {
    std::ranges::stable_sort(dense, std::greater{}, used_codes);
  }
  std::vector<FeatureGroup> groups;
  int64_t lines = 0;
  for (size_t first = 0; first < dense.size(); first += kGroupFeatures) {
    FeatureGroup& group = groups.emplace_back();
    for (size_t column = 0; column < kGroupFeatures; ++column) {
      const bool present = first + column < dense.size();
      group.features[column] = present ? dense[first + column] : -1;
      group.value_bins[column] = present ? codes[dense[first + column]].value_bins : 0;
      if (present && problem.feature_rules[dense[first + column]].categorical != 0) {
        group.categorical |= 1U << column;
      }
    }
    group.codes = used_codes(dense[first]);
    group.first_line = lines;
    lines += group.codes;
  }
  return groups;
}

void FeatureGroups::add_tree(const TrainingProblem& problem, std::span<const int32_t> features) {
  std::ranges::copy(group_features(problem, features), std::back_inserter(groups_));
  most_groups_ = std::max(most_groups_, std::ssize(groups_) - starts_.back());
  starts_.push_back(std::ssize(groups_));
}

std::span<const FeatureGroup> FeatureGroups::of_tree(int64_t tree) const {
  const int64_t index = vary() ? tree : 0;
  return {groups_.begin() + starts_[index], groups_.begin() + starts_[index + 1]};
}

void FeatureGroups::bound(std::span<const int32_t> falling_codes, Sizes& sizes) const {
  sizes.groups = most_groups_;
  sizes.codes = most_groups_ > 0 ? falling_codes.front() : 0;
  sizes.lines = 0;
  for (int64_t group = 0; group < most_groups_; ++group) {
    sizes.lines += falling_codes[group * kGroupFeatures];
  }
}

std::vector<int32_t> codes_by_falling_number(std::span<const FeatureCodes> features) {
  std::vector<int32_t> used;
  for (const FeatureCodes& feature : features) {
    if (!feature.is_sparse()) used.push_back(feature.used_codes());
  }
  std::ranges::sort(used, std::greater{});
  return used;
}

}  // namespace hornbeam::cuda
