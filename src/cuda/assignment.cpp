#include "cuda/assignment.h"

#include <algorithm>

namespace hornbeam::cuda {
namespace {

// Saturates well above any number of rows.
int64_t nodes_at_depth(int32_t depth) { return int64_t{1} << std::clamp(depth, 0, 40); }

void add_tree_limits(Demand& demand, const TreeSettings& settings, int64_t rows) {
  const int64_t possible_leaves =
      std::clamp<int64_t>(rows / settings.min_samples_leaf, 1, nodes_at_depth(settings.max_depth));
  Sizes& sizes = demand.sizes;
  sizes.depth = settings.max_depth;
  sizes.splits = std::min<int64_t>(possible_leaves, settings.max_leaves) - 1;
  // The last level's children are never searched, so the level before it is the widest.
  sizes.open_branches =
      std::clamp<int64_t>(sizes.splits, 1, nodes_at_depth(settings.max_depth - 2));
  demand.extras.best_first = settings.is_best_first() && settings.max_leaves < possible_leaves;
  demand.extras.monotone = settings.monotone;
  demand.extras.lists_sets = settings.set_search != SetSearch::kBestCut;
  demand.extras.cuts_sets = demand.extras.categorical && !demand.extras.lists_sets;
  demand.extras.scans_down = settings.scan_order != ScanOrder::kRising;
  demand.extras.estimates_rows = settings.min_estimated_rows > 0;
  demand.extras.detailed |= settings.monotone;
}

bool try_to_join(Crew& crew, const Assignment& newcomer, const Tuning& tuning, int64_t free_bytes) {
  Demand demand = crew.capacity.demand;
  if (demand.kind != newcomer.demand.kind || demand.models == tuning.models_at_once) return false;
  demand.add(newcomer.demand);
  const auto shares = [&](const Assignment* member) {
    return member->shares_panels_with(newcomer);
  };
  if (std::ranges::any_of(crew.members, shares)) --demand.constant_panels;
  const Capacity capacity = choose_capacity(demand, tuning, free_bytes);
  if (capacity.bytes() > std::min(demand.models * tuning.working_bytes, free_bytes / 2))
    return false;
  crew.capacity = capacity;
  crew.members.push_back(&newcomer);
  return true;
}

}  // namespace

Assignment::Assignment(ResidentModel& its_model, Errand& its_errand)
    : model(&its_model),
      errand(&its_errand),
      groups(model->problem().source(), errand->rounds),
      demand(model->problem().demand()) {
  add_tree_limits(demand, errand->settings, model->problem().source().training_set().rows());
  groups.bound(model->problem().falling_codes(), demand.sizes);
  demand.extras.varying_features = groups.vary();
  (groups.vary() ? demand.varying_models : demand.constant_panels) = 1;
  for (const RoundPlan& round : errand->rounds) {
    demand.extras.samples_gradients |= !round.gradient_sample.keeps_all();
    // Only the search that estimates rows has the registers to retire columns too.
    demand.extras.estimates_rows |=
        std::ranges::any_of(round.column_samples, &ColumnSample::retires);
    demand.extras.detailed |=
        demand.extras.estimates_rows ||
        std::ranges::any_of(round.column_samples, &ColumnSample::varies_by_node);
  }
}

bool Assignment::shares_panels_with(const Assignment& other) const {
  return &model->problem() == &other.model->problem() && !groups.vary() && !other.groups.vary() &&
         errand->rounds.front().features.front() == other.errand->rounds.front().features.front();
}

std::vector<Crew> form_crews(std::span<const Assignment> assignments, const Tuning& tuning,
                             int64_t free_bytes) {
  struct Applicant {
    const Assignment* assignment;
    int64_t bytes;
  };
  std::vector<Applicant> applicants;
  applicants.reserve(assignments.size());
  for (const Assignment& assignment : assignments) {
    applicants.push_back(
        {&assignment, choose_capacity(assignment.demand, tuning, free_bytes).bytes()});
  }
  // Each model takes the room of its crew's largest, so those of like size belong together.
  std::ranges::stable_sort(applicants, {}, [](const Applicant& applicant) {
    return std::pair(applicant.assignment->demand.kind, -applicant.bytes);
  });
  std::vector<Crew> crews;
  for (const Applicant& applicant : applicants) {
    const Assignment& assignment = *applicant.assignment;
    if (!crews.empty() && try_to_join(crews.back(), assignment, tuning, free_bytes)) continue;
    crews.push_back({choose_capacity(assignment.demand, tuning, free_bytes), {&assignment}});
  }
  return crews;
}

}  // namespace hornbeam::cuda
