#include "cuda/batch_inputs.h"

#include <algorithm>

namespace hornbeam::cuda {
namespace {

class InputWriter {
 public:
  InputWriter(const Capacity& capacity, const Arrays& arrays, std::byte* block)
      : capacity_(capacity), layout_(capacity.layout()), arrays_(arrays), block_(block) {
    std::fill_n(array_at<Problem>(block_, 0), capacity_.models(), Problem{});
  }

  void add(const Stint& stint, uint32_t place) {
    add_problem(stint, place);
    const Assignment& assignment = *stint.assignment;
    const int32_t outputs = capacity_.demand.kind.outputs;
    TreePlan plan = first_plan(assignment);
    const int64_t first_panel_byte = plan.first_panel_byte;
    for (int64_t round = 0; round < stint.rounds; ++round) {
      const RoundPlan& asked = stint.plan(round);
      const int64_t index = round * capacity_.models() + place;
      array_at<RoundInput>(block_, layout_.rounds)[index] = {
          asked.row_sample, asked.gradient_sample, !asked.outside_gradients.empty()};
      for (plan.output = 0; plan.output < outputs; ++plan.output) {
        if (assignment.groups.vary()) {
          add_groups(assignment.groups.of_tree((stint.first_round + round) * outputs + plan.output),
                     plan);
          plan.first_panel_byte =
              first_panel_byte + plan.output % capacity_.trees * capacity_.panel_bytes();
        }
        plan.first_derivative =
            place * arrays_.wave.derivatives.stride + int64_t{plan.output} * plan.rows;
        plan.columns = asked.column_samples[plan.output];
        array_at<TreePlan>(block_, layout_.plans)[index * outputs + plan.output] = plan;
        plan.packs_panels = assignment.groups.vary();
      }
    }
  }

  int64_t bytes() const {
    return layout_.groups + groups_ * static_cast<int64_t>(sizeof(FeatureGroup));
  }

 private:
  struct PanelOwner {
    const Assignment* assignment;
    TreePlan plan;
  };

  void add_problem(const Stint& stint, uint32_t place) {
    const int64_t first_set = int64_t{place} * capacity_.evaluation_sets();
    Problem& problem = array_at<Problem>(block_, 0)[place];
    problem = stint.assignment->model->enter_batch(arrays_, place,
                                                   array_at<Set>(block_, layout_.sets) + first_set);
    problem.evaluation = array_at<Set>(arrays_.inputs.data, layout_.sets) + first_set;
    problem.rounds = static_cast<int32_t>(stint.rounds);
  }

  TreePlan first_plan(const Assignment& assignment) {
    TreePlan plan = claim_panels(assignment);
    plan.settings = assignment.errand->settings;
    plan.rows = static_cast<int32_t>(assignment.model->problem().source().training_set().rows());
    plan.max_splits = static_cast<int32_t>(assignment.demand.sizes.splits);
    plan.best_first = assignment.demand.extras.best_first;
    return plan;
  }

  // Gives a plan its panels, and its groups unless they vary.
  TreePlan claim_panels(const Assignment& assignment) {
    for (const PanelOwner& owner : owners_) {
      if (owner.assignment->shares_panels_with(assignment)) return owner.plan;
    }
    TreePlan plan{.first_panel_byte = panels_ * capacity_.panel_bytes()};
    if (assignment.groups.vary()) {
      panels_ += capacity_.trees;
    } else {
      ++panels_;
      add_groups(assignment.groups.of_tree(0), plan);
      owners_.push_back({&assignment, plan});
    }
    plan.packs_panels = true;
    return plan;
  }

  void add_groups(std::span<const FeatureGroup> groups, TreePlan& plan) {
    std::ranges::copy(groups, array_at<FeatureGroup>(block_, layout_.groups) + groups_);
    plan.first_group = groups_;
    plan.groups = static_cast<int32_t>(groups.size());
    plan.candidates = plan.groups + (capacity_.demand.extras.sparse ? 1 : 0);
    plan.lines = lines_of(groups);
    groups_ += plan.groups;
  }

  const Capacity& capacity_;
  BatchLayout layout_;
  const Arrays& arrays_;
  std::byte* block_;
  int64_t groups_ = 0;
  int32_t panels_ = 0;
  std::vector<PanelOwner> owners_;
};

}  // namespace

int64_t write_inputs(std::span<const Stint> stints, const Capacity& capacity, const Arrays& arrays,
                     std::byte* block) {
  InputWriter writer(capacity, arrays, block);
  for (uint32_t place = 0; place < stints.size(); ++place) writer.add(stints[place], place);
  return writer.bytes();
}

}  // namespace hornbeam::cuda
