#include "cuda/round.h"

#include <iterator>

namespace hornbeam::cuda {
namespace {

void start_wave(const Launcher& launcher) {
  const Extras& extras = launcher.extras();
  if (extras.samples_gradients) {
    launch_count_gradients(launcher, true);
    launch_thin_rows(launcher);
  }
  if (extras.varying_features && launcher.sizes().groups > 0) launch_pack_panels(launcher);
  launch_choose_scales(launcher);
  launch_plant_roots(launcher);
  if (extras.sparse) launch_label_roots(launcher);
}

void launch_search(const Launcher& launcher, std::optional<cudaGraphConditionalHandle> loop) {
  if (launcher.sizes().groups > 0) {
    launch_histograms(launcher);
    launch_split_search(launcher);
    if (launcher.extras().categorical) launch_category_search(launcher);
  }
  if (launcher.extras().sparse) launch_sparse_search(launcher);
  launch_growth(launcher, loop);
}

void record_steps(const Launcher& launcher) {
  for (int32_t step = 0; step < launcher.capacity.unrolled_steps; ++step) {
    if (step > 0) launch_partition(launcher);
    launch_search(launcher, std::nullopt);
  }
  if (launcher.capacity.unrolled_steps > 0) return;
  std::get<Chain*>(launcher.destination)->add_loop([&](Chain& body, auto loop) {
    Launcher in_loop = launcher;
    in_loop.destination = &body;
    launch_search(in_loop, loop);
    launch_partition(in_loop);
  });
}

void end_wave(const Launcher& launcher) {
  launch_sum_leaves(launcher);
  if (launcher.capacity.has_quantile_leaves()) launch_leaf_quantiles(launcher);
  if (launcher.extras().monotone) launch_keep_monotone(launcher);
  launch_add_leaves(launcher);
}

void load_kernels_for(const Demand& demand, const Card& card) {
  const Tuning tuning;
  const Capacity capacity = choose_capacity(demand, tuning, 0);
  const Wave wave{.chunk_rows = tuning.least_chunk_rows};
  const Launcher loader{LoadOnly{}, card, tuning, capacity, wave};
  start_batch(loader, true);
  start_round(loader);
  start_wave(loader);
  launch_search(loader, std::nullopt);
  launch_search(loader, cudaGraphConditionalHandle{});
  launch_partition(loader);
  end_wave(loader);
  end_round(loader);
  launch_sparse_histograms(loader, {});
  launch_export_cells(loader, {});
  launch_weigh_residuals(loader, {});
  launch_add_losses(loader, 0, 0, 1, nullptr);
}

}  // namespace

void start_batch(const Launcher& launcher, bool has_fresh_scores) {
  if (has_fresh_scores) launch_fill_scores(launcher);
  if (!launcher.extras().varying_features && launcher.sizes().groups > 0) {
    launch_pack_panels(launcher);
  }
}

void start_round(const Launcher& launcher) {
  if (is_ranking(launcher.capacity.demand.kind.objective)) launch_ranking(launcher);
  launch_derivatives(launcher);
}

void measure_losses(const Launcher& launcher) {
  const Extras& extras = launcher.extras();
  if (extras.row_metrics) launch_row_metrics(launcher);
  if (extras.ordered_metrics) launch_ordered_metrics(launcher);
  if (extras.query_metrics) launch_query_metrics(launcher);
}

void end_round(const Launcher& launcher) {
  measure_losses(launcher);
  if (launcher.sizes().round_losses > 0) launch_sum_losses(launcher);
}

void record_wave(const Launcher& launcher) {
  const bool whole_round = launcher.capacity.waves_per_round == 1;
  if (whole_round) start_round(launcher);
  start_wave(launcher);
  record_steps(launcher);
  end_wave(launcher);
  if (whole_round) end_round(launcher);
}

void load_training_kernels(const Card& card) {
  Demand demand{.extras = {.categorical = true,
                           .cuts_sets = true,
                           .lists_sets = true,
                           .sparse = true,
                           .samples_gradients = true,
                           .monotone = true,
                           .row_metrics = true,
                           .ordered_metrics = true,
                           .query_metrics = true},
                .sizes = {.open_branches = 1,
                          .groups = 1,
                          .evaluation_rows = 2 * Tuning{}.sorted_tile_rows,
                          .round_losses = 1,
                          .orderings = 1}};
  for (const bool general : {false, true}) {
    demand.extras.detailed = demand.extras.general_routing = general;
    for (const int32_t code_bytes : {1, 2}) {
      demand.kind.code_bytes = code_bytes;
      demand.sizes.codes = int64_t{1} << 8 * code_bytes;
      for (const bool scans_down : {false, true}) {
        demand.extras.scans_down = scans_down;
        load_kernels_for(demand, card);
      }
    }
  }
  demand.extras.estimates_rows = true;
  for (size_t objective = 0; objective < std::size(kObjectives); ++objective) {
    demand.kind.objective = static_cast<Objective>(objective);
    for (const bool variant : {false, true}) {
      demand.kind.interpolates = demand.kind.shares_out_pairs = variant;
      load_kernels_for(demand, card);
    }
  }
}

}  // namespace hornbeam::cuda
