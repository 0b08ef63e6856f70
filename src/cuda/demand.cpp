#include "cuda/demand.h"

#include <algorithm>
#include <array>

namespace hornbeam::cuda {
namespace {

constexpr std::array kExtras = {&Extras::best_first,        &Extras::detailed,
                                &Extras::categorical,       &Extras::sparse,
                                &Extras::general_routing,   &Extras::varying_features,
                                &Extras::samples_gradients, &Extras::monotone,
                                &Extras::row_metrics,       &Extras::ordered_metrics,
                                &Extras::query_metrics,     &Extras::scans_down,
                                &Extras::estimates_rows,    &Extras::cuts_sets,
                                &Extras::lists_sets};
static_assert(kExtras.size() * sizeof(bool) == sizeof(Extras));

constexpr std::array kSizes = {&Sizes::depth,
                               &Sizes::splits,
                               &Sizes::open_branches,
                               &Sizes::groups,
                               &Sizes::codes,
                               &Sizes::lines,
                               &Sizes::padded_rows,
                               &Sizes::sparse_features,
                               &Sizes::queries,
                               &Sizes::ranked_rows,
                               &Sizes::shared_query_rows,
                               &Sizes::evaluation_rows,
                               &Sizes::evaluation_queries,
                               &Sizes::evaluation_sets,
                               &Sizes::round_losses,
                               &Sizes::orderings,
                               &Sizes::row_losses,
                               &Sizes::scored_rows,
                               &Sizes::weights_before};
static_assert(kSizes.size() * sizeof(int64_t) == sizeof(Sizes));

}  // namespace

void Demand::add(const Demand& other) {
  for (const auto extra : kExtras) extras.*extra |= other.extras.*extra;
  for (const auto size : kSizes) sizes.*size = std::max(sizes.*size, other.sizes.*size);
  models += other.models;
  varying_models += other.varying_models;
  constant_panels += other.constant_panels;
}

bool Demand::suits(const Demand& other) const {
  const auto is_close_above = [](int64_t own, int64_t wanted) {
    return wanted <= own && own < 2 * wanted;
  };
  return kind == other.kind && extras == other.extras && is_close_above(models, other.models) &&
         is_close_above(sizes.padded_rows, other.sizes.padded_rows) &&
         varying_models >= other.varying_models && constant_panels >= other.constant_panels &&
         std::ranges::all_of(kSizes, [&](auto size) { return sizes.*size >= other.sizes.*size; });
}

}  // namespace hornbeam::cuda
