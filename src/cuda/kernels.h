// Puts each training kernel on a stream or in a graph, in the order of a round. Launch shapes
// depend on the capacity alone: kernels find their work in device memory.
#pragma once

#include <cuda_runtime.h>

#include <optional>

#include "cuda/capacity.h"
#include "cuda/device.h"
#include "cuda/graph.h"
#include "cuda/member_state.h"

namespace hornbeam::cuda {

struct Launcher {
  Destination destination;
  const Card& card;
  const Tuning& tuning;
  const Capacity& capacity;
  const Wave& wave;

  const Extras& extras() const { return capacity.demand.extras; }
  const Sizes& sizes() const { return capacity.demand.sizes; }
};

// Before a model's first round.
void launch_fill_scores(const Launcher& launcher);

// At the start of a round.
void launch_ranking(const Launcher& launcher);
void launch_derivatives(const Launcher& launcher);

// At the start of a wave. Panels that all of a batch's trees share are packed for the first.
// Unless the card has all rows, the host turns the counts into a cutoff.
void launch_count_gradients(const Launcher& launcher, bool has_all_rows);
void launch_thin_rows(const Launcher& launcher);
void launch_pack_panels(const Launcher& launcher);
void launch_choose_scales(const Launcher& launcher);
void launch_plant_roots(const Launcher& launcher);
void launch_label_roots(const Launcher& launcher);

// A step. In a loop, growth sets the condition.
void launch_histograms(const Launcher& launcher);
void launch_split_search(const Launcher& launcher);
void launch_category_search(const Launcher& launcher);
void launch_sparse_search(const Launcher& launcher);
void launch_growth(const Launcher& launcher, std::optional<cudaGraphConditionalHandle> loop);
void launch_partition(const Launcher& launcher);

// At the end of a wave.
void launch_sum_leaves(const Launcher& launcher);
void launch_leaf_quantiles(const Launcher& launcher);
void launch_keep_monotone(const Launcher& launcher);
void launch_add_leaves(const Launcher& launcher);

// At the end of a round.
void launch_row_metrics(const Launcher& launcher);
void launch_ordered_metrics(const Launcher& launcher);
void launch_query_metrics(const Launcher& launcher);
void launch_sum_losses(const Launcher& launcher);

// Only for a member of a cluster. The first two are for Wave::max_expansions histograms.
void launch_sparse_histograms(const Launcher& launcher, const HistogramOrder& order);
void launch_export_cells(const Launcher& launcher, const HistogramOrder& order);
void launch_weigh_residuals(const Launcher& launcher, const DigitOrder& order);
void launch_add_losses(const Launcher& launcher, int32_t evaluation_set, int32_t metric,
                       double factor, int64_t* quanta);

}  // namespace hornbeam::cuda
