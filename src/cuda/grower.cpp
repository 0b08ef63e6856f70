#include "cuda/grower.h"

#include <algorithm>

namespace hornbeam::cuda {
namespace {

void launch_search(const Launcher& launcher, std::optional<cudaGraphConditionalHandle> loop) {
  launch_histograms(launcher);
  // The reduction point: each expansion's new slots are complete, and nothing has read them. A
  // cluster would sum them over its workers here.
  launch_split_search(launcher);
  launch_growth(launcher, loop);
}

}  // namespace

Grower::Grower(const TrainingProblem& problem, const Problem& resident, const Demand& demand,
               const Card& card, const Tuning& tuning)
    : card_(card),
      tuning_(tuning),
      demand_(demand),
      capacity_(choose_capacity(demand, problem, tuning, free_device_bytes())),
      exchange_(problem, capacity_, tuning),
      trees_(capacity_.trees),
      panels_((capacity_.shares_panels ? 1 : trees_.size()) * capacity_.panel_bytes),
      row_lists_(trees_.size() * 2 * resident.training.rows),
      histograms_(trees_.size() * capacity_.slots * capacity_.slot_cells),
      expansions_(trees_.size() * capacity_.expansions),
      candidates_(trees_.size() * capacity_.candidates()),
      branches_(trees_.size() * capacity_.splits),
      forks_(trees_.size() * capacity_.nodes()),
      leaf_values_(forks_.size()),
      wave_(describe_wave(resident)),
      graph_([this](Chain& chain) { record_wave(chain); }) {
  stream_.zero(trees_.data(), trees_.size());
  stream_.zero(candidates_.data(), candidates_.size());  // Wide loads read their padding.
}

Grower::~Grower() { exchange_.request_stop(); }

Wave Grower::describe_wave(const Problem& resident) const {
  const auto per_tree = [&]<class T>(const DeviceArray<T>& array) {
    return PerTree<T>{array.data(), array.size() / trees_.size()};
  };
  const bool large_chunks = resident.training.rows >= tuning_.large_chunks_from_rows;
  return {.problem = resident,
          .batch = exchange_.view(),
          .trees = trees_.data(),
          .tree_count = capacity_.trees,
          .waves_per_round = capacity_.waves_per_round,
          .max_expansions = capacity_.expansions,
          .slots = capacity_.slots,
          .chunk_rows =
              (large_chunks ? kMostPartitionThreads : kPartitionThreads) * kPartitionRowsPerThread,
          .slot_cells = capacity_.slot_cells,
          .panels = {panels_.data(), capacity_.shares_panels ? 0 : capacity_.panel_bytes},
          .row_lists = per_tree(row_lists_),
          .histograms = per_tree(histograms_),
          .expansions = per_tree(expansions_),
          .candidates = per_tree(candidates_),
          .branches = per_tree(branches_),
          .forks = per_tree(forks_),
          .leaf_values = per_tree(leaf_values_)};
}

Launcher Grower::launcher(Destination destination) const {
  return {destination, card_, tuning_, capacity_, wave_};
}

// Where a round is one wave, as it mostly is, the graph is the whole round.
void Grower::record_wave(Chain& chain) const {
  const Launcher recorder = launcher(&chain);
  const bool whole_round = capacity_.waves_per_round == 1;
  if (whole_round) launch_derivatives(recorder);
  if (!capacity_.shares_panels) launch_pack_panels(recorder);
  launch_choose_scales(recorder);
  launch_plant_roots(recorder);
  record_steps(chain);
  launch_sum_leaves(recorder);
  launch_add_leaves(recorder);
  if (whole_round) launch_losses(recorder);
}

void Grower::record_steps(Chain& chain) const {
  for (int32_t step = 0; step < capacity_.unrolled_steps; ++step) {
    if (step > 0) launch_partition(launcher(&chain));
    launch_search(launcher(&chain), std::nullopt);
  }
  if (capacity_.unrolled_steps > 0) return;
  chain.add_loop([&](Chain& body, cudaGraphConditionalHandle loop) {
    launch_search(launcher(&body), loop);
    launch_partition(launcher(&body));
  });
}

void Grower::run_batch(const TreeSettings& settings, std::span<const RoundPlan> rounds,
                       std::span<RoundResult> results, Workers& workers) {
  const int64_t outputs = wave_.problem.loss.outputs;
  const bool whole_round = capacity_.waves_per_round == 1;
  exchange_.send(settings, demand_, rounds, stream_);
  if (capacity_.shares_panels) launch_pack_panels(launcher(stream_.handle()));
  int64_t jobs = 0;
  for (const RoundPlan& round : rounds) {
    stream_.upload(wave_.problem.derivatives, round.outside_gradients.data(),
                   std::ssize(round.outside_gradients), tuning_.upload_bytes, workers);
    if (!whole_round) launch_derivatives(launcher(stream_.handle()));
    for (const int64_t round_end = jobs + outputs; jobs < round_end;) {
      workers.check_interrupt();
      const int64_t wave_end = std::min(jobs + capacity_.trees, round_end);
      if (!exchange_.has_room_until(wave_end)) exchange_.collect(jobs, results, stream_, workers);
      graph_.launch(stream_.handle());
      jobs = wave_end;
    }
    if (!whole_round) launch_losses(launcher(stream_.handle()));
  }
  exchange_.collect(jobs, results, stream_, workers);
}

}  // namespace hornbeam::cuda
