// What some models' rounds ask of memory and of a graph. Other settings are data.
#pragma once

#include <compare>
#include <cstdint>

#include "math/objectives.h"

namespace hornbeam::cuda {

// Only models of one kind can share a wave.
struct Kind {
  Objective objective = Objective::kSquaredError;
  int32_t outputs = 1;
  int32_t code_bytes = 1;     // Of the training set.
  bool interpolates = false;  // These two as in Loss.
  bool shares_out_pairs = false;

  auto operator<=>(const Kind&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Each adds kernels or takes their more general instances, which also serve models without it.
struct Extras {
  bool best_first = false;  // False if the limit on leaves cannot bind.
  bool detailed = false;    // BranchDetail and ChildDetail.
  bool categorical = false;
  bool cuts_sets = false;  // These two tell which kinds of SetSearch the categorical models have.
  bool lists_sets = false;
  bool sparse = false;
  bool general_routing = false;  // Some feature is categorical, or not the column of its number.
  bool varying_features = false;
  bool samples_gradients = false;
  bool monotone = false;
  bool scans_down = false;  // Some ScanOrder is not kRising.
  bool estimates_rows = false;
  bool row_metrics = false;
  bool ordered_metrics = false;
  bool query_metrics = false;

  bool operator==(const Extras&) const = default;
};

// The most that any one model has.
struct Sizes {
  // Of a tree.
  int64_t depth = 0;
  int64_t splits = 0;  // No more than the depth and the rows allow.
  int64_t open_branches = 0;
  int64_t groups = 0;
  int64_t codes = 0;
  int64_t lines = 0;

  // Of the training set.
  int64_t padded_rows = 0;
  int64_t sparse_features = 0;
  int64_t queries = 0;
  int64_t ranked_rows = 0;  // In Problem::ranked.

  // Of any one set.
  int64_t shared_query_rows = 0;
  int64_t evaluation_rows = 0;
  int64_t evaluation_queries = 0;

  // Over all sets.
  int64_t evaluation_sets = 0;
  int64_t round_losses = 0;
  int64_t orderings = 0;       // As in Metric.
  int64_t row_losses = 0;      // In Set::losses.
  int64_t scored_rows = 0;     // In Set::orders.
  int64_t weights_before = 0;  // In Set::weights_before.
};

struct Demand {
  Kind kind;
  Extras extras;
  Sizes sizes;
  int32_t models = 1;
  int32_t varying_models = 0;   // Their trees differ in features, and each packs its own panels.
  int32_t constant_panels = 0;  // For the others, of which several may share one.

  // Makes room for the models of `other`, of the same kind, beside its own.
  void add(const Demand& other);

  // Whether its memory and kernels would do for `other`, and leave under half of a grid idle.
  bool suits(const Demand& other) const;
};

}  // namespace hornbeam::cuda
