#include "cpu/host_rows.h"

#include "cpu/cpu_backend.h"
#include "cpu/host_tree.h"

namespace hornbeam::cpu {

HostRows::HostRows(const TrainingProblem& problem, int tree_threads, Workers& workers)
    : kernels_(kernels_for(chosen_instruction_set())),
      problem_(problem),
      tree_threads_(tree_threads),
      layout_(kernels_, problem, tree_threads, workers) {
  for (const Dataset& set : problem.sets) scores_.emplace_back(kernels_, problem, set, workers);
  pairs_ = Buffer<GradientPair>(scores_[0].stride() * problem.loss.outputs);
}

HostRows::~HostRows() = default;

TreePasses& HostRows::tree() {
  if (!tree_) tree_ = std::make_unique<HostTree>(*this, tree_threads_, 0);
  return *tree_;
}

std::unique_ptr<RowPasses> make_row_passes(const TrainingProblem& problem, Workers& workers) {
  return std::make_unique<HostRows>(problem, workers.size(), workers);
}

}  // namespace hornbeam::cpu
