#include "train/feature_rules.h"

#include <algorithm>

#include "base/error.h"

namespace hornbeam {
namespace {

int16_t direction_of(const Features::Source& source, const Numbers& constraints) {
  if (constraints.empty()) return 0;
  const double direction = constraints[source.column];
  if (direction != static_cast<int16_t>(direction)) {
    refuse("monotone_constraints must be -1, 0 or 1; column ", source.column, " has ", direction);
  }
  if (direction != 0 && source.fitted != nullptr) {
    refuse("monotone_constraints cannot apply to column ", source.column,
           ", whose categories have no order");
  }
  return static_cast<int16_t>(direction);
}

Splitting splitting_of(const Features::Source& source) {
  if (!source.is_set()) return kThresholds;
  return source.fitted->singles ? kSingles : kSets;
}

// Returns each column's index among the sets. The first set is empty, for columns in no group.
std::vector<int32_t> add_groups(const Groups& groups, int32_t columns,
                                std::vector<SmallSet>& sets) {
  std::vector<int32_t> indices(columns);
  if (!groups.empty()) sets.emplace_back();
  uint32_t number = 0;
  for (const Numbers& group : groups) {
    const auto members = column_positions(group, columns, "interaction_constraints");
    if (members.size() < 2) continue;
    if (number == SmallSet::kCapacity) {
      refuse("interaction_constraints may have at most ", SmallSet::kCapacity,
             " groups of several columns");
    }
    for (const int32_t column : members) {
      if (indices[column] == 0) {
        indices[column] = static_cast<int32_t>(sets.size());
        sets.emplace_back();
      }
      sets[indices[column]].put(number, true);
    }
    ++number;
  }
  return indices;
}

}  // namespace

uint32_t add_feature_rules(TrainingProblem& problem, const Features& features, int32_t columns,
                           const Params& params) {
  const Numbers& directions = params.monotone_constraints;
  if (!directions.empty() && std::ssize(directions) != columns) {
    refuse("monotone_constraints has ", directions.size(), " entries, but there are ", columns,
           " columns");
  }
  const auto groups =
      add_groups(params.interaction_constraints, columns, problem.interaction_groups);
  const std::vector<FeatureCodes>& codes = problem.training_set().bins.features;
  uint32_t varying = 0;
  int32_t last_varying = kNoColumn;
  for (size_t feature = 0; feature < codes.size(); ++feature) {
    const Features::Source& source = features.sources()[feature];
    if (codes[feature].used_codes() > 1 && source.column != last_varying) {
      last_varying = source.column;
      ++varying;
    }
    problem.feature_rules.push_back({source.column, std::max(varying, 1U) - 1,
                                     groups[source.column], direction_of(source, directions),
                                     splitting_of(source)});
    if (params.unseen_missing_is_zero && !codes[feature].has_missing) {
      const std::vector<double>& cuts = features.cuts()[feature];
      problem.feature_rules.back().missing_as =
          static_cast<int32_t>(std::ranges::lower_bound(cuts, 0.0) - cuts.begin());
    }
  }
  return varying;
}

}  // namespace hornbeam
