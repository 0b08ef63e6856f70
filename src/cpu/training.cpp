// The back end of a fit that has all of its rows on this CPU.
#include "cpu/cpu_backend.h"
#include "cpu/host_tree.h"
#include "cpu/rounds.h"
#include "cpu/tree_maker.h"

namespace hornbeam::cpu {
namespace {

// With enough class trees, each thread grows whole ones and never waits for another. Very large
// trees are still shared, because each thread would need its own arrays of rows.
bool grows_trees_apart(const TrainingProblem& problem, int threads) {
  const BinnedMatrix& bins = problem.training_set().bins;
  const int64_t cells = bins.rows * bins.dense_columns + bins.sparse.rows.size();
  const int outputs = problem.loss.outputs;
  if (threads == 1 || outputs == 1 || cells > int64_t{1} << 26) return false;
  return outputs >= 2 * threads || cells < int64_t{outputs} << 17;
}

// What growing one tree at a time needs.
struct Workspace {
  Workspace(HostRows& rows, int threads, int64_t histogram_budget)
      : tree(rows, threads, histogram_budget), maker(rows.problem(), tree, tree) {}

  HostTree tree;
  TreeMaker maker;
  PhaseTimes times;
};

class CpuTraining final : public Rounds {
 public:
  CpuTraining(const TrainingProblem& problem, Workers& workers, int64_t histogram_budget)
      : Rounds(problem),
        histogram_budget_(histogram_budget),
        rows_(problem, grows_trees_apart(problem, workers.size()) ? 1 : workers.size(), workers) {
    times()[Phase::kBinning] += watch_.lap();
  }

 private:
  RowPasses& passes() override { return rows_; }

  void add_trees(const TreeSettings& settings, const RoundPlan& plan, std::span<GrownTree> trees,
                 Workers& workers) override {
    // If this throws, their scratch memory is in no known state, and so is dropped.
    auto workspaces = std::exchange(workspaces_, {});
    if (std::ssize(workspaces) != workers.size()) {
      workspaces.clear();
      workspaces.resize(workers.size());
    }
    const auto add_tree = [&](int64_t output, int slot, Workers& team) {
      std::unique_ptr<Workspace>& own = workspaces[slot];
      const int64_t budget = histogram_budget_ / workers.size() * team.size();
      if (!own) own = std::make_unique<Workspace>(rows_, team.size(), budget);
      trees[output] =
          own->maker.add_tree(settings, plan, static_cast<int>(output), own->times, team);
    };
    watch_.lap();
    if (grows_trees_apart(problem(), workers.size())) {
      workers.run(std::ssize(trees), [&](int64_t output, int worker) {
        Workers alone = workers.alone(worker);
        add_tree(output, worker, alone);
      });
    } else {
      for (int64_t output = 0; output < std::ssize(trees); ++output) add_tree(output, 0, workers);
    }
    workspaces_ = std::move(workspaces);
    share_out(watch_.lap());
  }

  // Workspaces may have run side by side, so theirs are only the shares of the trees' time.
  void share_out(double seconds) {
    PhaseTimes shares;
    for (const auto& own : workspaces_) {
      if (own) shares.add(std::exchange(own->times, {}));
    }
    if (shares.total() > 0) times().add(shares, seconds / shares.total());
  }

  Stopwatch watch_;  // First, to time the construction of the rest.
  int64_t histogram_budget_;
  HostRows rows_;
  std::vector<std::unique_ptr<Workspace>> workspaces_;
};

}  // namespace

std::unique_ptr<TrainingBackend> make_training_backend(const TrainingProblem& problem,
                                                       Workers& workers, int64_t histogram_budget) {
  return std::make_unique<CpuTraining>(problem, workers, histogram_budget);
}

}  // namespace hornbeam::cpu
