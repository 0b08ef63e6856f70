// The back end of a member of a cluster, whose own rows may be on any device.
#include <deque>

#include "cpu/cpu_backend.h"
#include "cpu/rounds.h"
#include "cpu/scores.h"
#include "cpu/summed_finder.h"
#include "cpu/tree_maker.h"
#include "data/row_gatherer.h"

namespace hornbeam::cpu {
namespace {

// An evaluation set's labels and scores from all members, for the metrics that sort them.
class GatheredSet {
 public:
  GatheredSet(const TrainingProblem& problem, const Dataset& own, Workers& workers)
      : rows_(own.rows(), own.row_numbers, workers.cluster()),
        targets_(rows_.gather(own.targets, problem.loss.target_columns, workers.cluster())),
        set_({.rows = rows_.rows(), .padded_rows = round_up(rows_.rows(), kRowGroup)}, targets_,
             gather_weights(own, workers.cluster())),
        scores_(kernels_for(chosen_instruction_set()), problem, set_, workers) {}

  void gather_scores(std::span<const double> own, int32_t outputs, const Cluster& cluster) {
    scores_.write(rows_.gather(own, outputs, cluster));
  }

  LossSum measure(size_t metric, Workers& workers) {
    const double largest = scores_.find_largest_loss(metric, workers);
    return {largest, scores_.add_losses(loss_factor(largest, set_.rows()), workers)};
  }

 private:
  Buffer<float> gather_weights(const Dataset& own, const Cluster& cluster) const {
    const std::vector<float> all = rows_.gather(own.weights.span(), 1, cluster);
    Buffer<float> weights(std::ssize(all));
    std::ranges::copy(all, weights.data());
    return weights;
  }

  RowGatherer rows_;
  std::vector<double> targets_;
  Dataset set_;
  Scores scores_;
};

class MemberTraining final : public Rounds {
 public:
  MemberTraining(const TrainingProblem& problem, std::unique_ptr<RowPasses> rows,
                 int64_t histogram_budget)
      : Rounds(problem),
        rows_(std::move(rows)),
        finder_(problem, rows_->tree(), histogram_budget),
        maker_(problem, rows_->tree(), finder_) {}

 private:
  RowPasses& passes() override { return *rows_; }

  void add_trees(const TreeSettings& settings, const RoundPlan& plan, std::span<GrownTree> trees,
                 Workers& workers) override {
    for (int output = 0; output < std::ssize(trees); ++output) {
      trees[output] = maker_.add_tree(settings, plan, output, times(), workers);
    }
    has_gathered_ = false;
  }

  void measure(size_t metric, std::span<LossSum> losses, Workers& workers) override {
    if (!problem().metrics[metric].is_ordered()) return Rounds::measure(metric, losses, workers);
    if (!std::exchange(has_gathered_, true)) gather_scores(workers);
    for (size_t set = 1; set < problem().sets.size(); ++set) {
      losses[place_of(set, metric)] = gathered_[set - 1].measure(metric, workers);
    }
  }

  void gather_scores(Workers& workers) {
    const int32_t outputs = problem().loss.outputs;
    for (size_t set = 1; set < problem().sets.size(); ++set) {
      if (gathered_.size() < set) gathered_.emplace_back(problem(), problem().sets[set], workers);
      std::vector<double> own(problem().sets[set].rows() * outputs);
      rows_->read_scores(set, own);
      gathered_[set - 1].gather_scores(own, outputs, workers.cluster());
    }
  }

  std::unique_ptr<RowPasses> rows_;
  SummedFinder finder_;
  TreeMaker maker_;
  std::deque<GatheredSet> gathered_;
  bool has_gathered_ = false;  // This round's scores.
};

}  // namespace

std::unique_ptr<TrainingBackend> make_member_backend(const TrainingProblem& problem,
                                                     std::unique_ptr<RowPasses> rows,
                                                     int64_t histogram_budget) {
  return std::make_unique<MemberTraining>(problem, std::move(rows), histogram_budget);
}

}  // namespace hornbeam::cpu
