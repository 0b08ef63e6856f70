#include "cpu/rounds.h"

namespace hornbeam::cpu {

std::vector<RoundResult> Rounds::run(const TreeSettings& settings,
                                     std::span<const RoundPlan> rounds, Workers& workers) {
  std::vector<RoundResult> results;
  for (const RoundPlan& plan : rounds) {
    RoundResult& result = results.emplace_back();
    Stopwatch watch;
    passes().derive(plan, workers);
    times_[Phase::kGradients] += watch.lap();
    result.trees.resize(problem_.loss.outputs);
    add_trees(settings, plan, result.trees, workers);
    if (problem_.sets.size() == 1) continue;
    watch.lap();
    result.losses.resize(place_of(problem_.sets.size(), 0));
    for (size_t metric = 0; metric < problem_.metrics.size(); ++metric) {
      measure(metric, result.losses, workers);
    }
    times_[Phase::kMetrics] += watch.lap();
  }
  return results;
}

void Rounds::measure(size_t metric, std::span<LossSum> losses, Workers& workers) {
  const Cluster& cluster = workers.cluster();
  const size_t sets = problem_.sets.size();
  std::vector<double> largest(sets);
  for (size_t set = 1; set < sets; ++set) {
    largest[set] = passes().find_largest_loss(set, metric, workers);
  }
  cluster.reduce(std::span(largest), [](double& own, double other) { own = std::max(own, other); });
  std::vector<int64_t> quanta(sets);
  for (size_t set = 1; set < sets; ++set) {
    const double factor = loss_factor(largest[set], problem_.sets[set].all_rows);
    quanta[set] = passes().add_losses(set, factor, workers);
  }
  cluster.sum(quanta);
  for (size_t set = 1; set < sets; ++set)
    losses[place_of(set, metric)] = {largest[set], quanta[set]};
}

}  // namespace hornbeam::cpu
