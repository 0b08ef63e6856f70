// Where a block finds its own tree's parts of a wave.
#pragma once

#include "cuda/block.cuh"
#include "cuda/state.h"

namespace hornbeam::cuda {

HB_DEVICE uint32_t tree_index() { return blockIdx.z * gridDim.y + blockIdx.y; }

HB_DEVICE Tree& own_tree(const Wave& wave) { return wave.trees[tree_index()]; }

// It lies in global memory, so a loop that stores anything should copy what it needs first.
HB_DEVICE const Problem& own_problem(const Wave& wave) { return wave.batch.problems[blockIdx.z]; }

// The compiler cannot tell that a pointer which was itself loaded is not to shared memory. The
// weights are left out, because their pointer is tested for null.
HB_DEVICE Set copy_of(const Set& source) {
  const Set set = source;
  __builtin_assume(__isGlobal(set.codes));
  __builtin_assume(__isGlobal(set.places));
  __builtin_assume(__isGlobal(set.stored_rows));
  __builtin_assume(__isGlobal(set.stored_codes));
  __builtin_assume(__isGlobal(set.targets));
  __builtin_assume(__isGlobal(set.scores));
  return set;
}

HB_DEVICE int32_t finished_rounds(const Wave& wave) {
  return wave.batch.control->finished_waves / wave.waves_per_round;
}

// Models may have fewer rounds than their batch, or none.
HB_DEVICE bool runs_round(const Wave& wave, int32_t round) {
  const int32_t own_rounds = own_problem(wave).rounds;
  return round < (wave.batch.control->stopped != 0 ? 0 : own_rounds);
}

// Indexes the batch's rounds.
HB_DEVICE int32_t round_index(int32_t round) {
  return round * static_cast<int32_t>(gridDim.z) + static_cast<int32_t>(blockIdx.z);
}

// For the kernels that run before Tree::job is set. A round's last wave may have trees to spare.
HB_DEVICE int32_t own_job(const Wave& wave) {
  const int32_t round = finished_rounds(wave);
  const int32_t output =
      wave.batch.control->finished_waves % wave.waves_per_round * wave.tree_count +
      static_cast<int32_t>(blockIdx.y);
  if (!runs_round(wave, round) || output >= wave.outputs) return kNoJob;
  return round_index(round) * wave.outputs + output;
}

HB_DEVICE const RoundInput& own_round(const Wave& wave) {
  return wave.batch.rounds[round_index(finished_rounds(wave))];
}

// These two are for the kernels that run after a round's last wave, with an evaluation set for each
// blockIdx.y.
HB_DEVICE bool has_set_to_measure(const Wave& wave) {
  const auto sets = static_cast<uint32_t>(own_problem(wave).evaluation_sets);
  return runs_round(wave, finished_rounds(wave) - 1) && blockIdx.y < sets;
}

HB_DEVICE LossSum& last_loss(const Wave& wave, int32_t metric) {
  const int64_t first = int64_t{round_index(finished_rounds(wave) - 1)} * wave.round_losses;
  return wave.batch.losses[first + blockIdx.y * own_problem(wave).metrics.count + metric];
}

HB_DEVICE GradientPair* derivatives_of(const Wave& wave, const TreePlan& plan) {
  return wave.derivatives.data + plan.first_derivative;
}

HB_DEVICE Derivatives<float> read_derivatives(const GradientPair* derivatives, int32_t row) {
  const float2 pair = __ldg(reinterpret_cast<const float2*>(derivatives + row));
  return {pair.x, pair.y};
}

// In the width of the tree's cells.
HB_DEVICE Sums quanta_of(Derivatives<float> row, const Tree& tree) {
  if (tree.rules.wide) {
    const Derivatives<int64_t> wide = to_wide(row, tree.scale, tree.rules.count_bits);
    return {wide.gradient, wide.hessian};
  }
  const Derivatives<int32_t> narrow = to_narrow(row, tree.scale);
  return {narrow.gradient, narrow.hessian};
}

HB_DEVICE int32_t* row_list(const Wave& wave, int32_t depth) {
  return wave.row_lists[tree_index()] + (depth % 2 == 0 ? 0 : wave.padded_rows);
}

template <class Cell>
HB_DEVICE Cell* slot_cells(const Wave& wave, int32_t slot) {
  return reinterpret_cast<Cell*>(wave.histograms[tree_index()] + slot * wave.slot_cells);
}

// The nodes of a tree that is finished.
HB_DEVICE GrownNode* logged_nodes(const Wave& wave, const Tree& tree) {
  return wave.batch.log + wave.batch.records[tree.job].first_node;
}

// Children are numbered by expansion, then by side. Only for detailed trees.
HB_DEVICE bool may_use(const Wave& wave, int32_t child, const FeatureRule& rule) {
  const NodeLimits& limits = wave.child_details[tree_index()][child].limits;
  return FeatureFilter(limits, own_tree(wave).plan.columns, own_problem(wave).constraints)
      .allows(rule);
}

// Keeps the feature's column from being retired below the child, if the score is high enough.
HB_DEVICE void note_score(const Wave& wave, int32_t child, int32_t feature, float score,
                          const Sums& total) {
  const Tree& tree = own_tree(wave);
  if (!tree.plan.columns.retires || feature < 0) return;
  ChildDetail& detail = wave.child_details[tree_index()][child];
  if (score > retiring_score(node_terms(total, detail.limits.steps, tree.rules), tree.rules)) {
    const unsigned long long bit = column_bit(own_problem(wave).constraints.features[feature]);
    atomicOr(&detail.useful_columns, bit);
  }
}

// One row's codes in one group.
template <class Code>
struct alignas(16) GroupCodes {
  Code codes[kGroupFeatures];
};

template <class Code>
struct Panel {
  GroupCodes<Code>* first_row;  // Of the group that was asked for.
  int32_t groups;

  HB_DEVICE GroupCodes<Code>* row(int32_t index) const {
    return first_row + static_cast<uint32_t>(index * groups);
  }
};

template <class Code>
HB_DEVICE Panel<Code> panel_of(const Wave& wave, const TreePlan& plan, int32_t group) {
  const int32_t first_group = group - group % kPanelGroups;
  auto* panels = reinterpret_cast<GroupCodes<Code>*>(wave.panels.data + plan.first_panel_byte);
  return {panels + first_group * wave.padded_rows + group % kPanelGroups,
          min(kPanelGroups, plan.groups - first_group)};
}

}  // namespace hornbeam::cuda
