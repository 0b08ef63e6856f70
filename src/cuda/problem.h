// A model's TrainingProblem and scores, as kernels read them.
#pragma once

#include <cstdint>

#include "backend/training.h"
#include "math/ranking.h"

namespace hornbeam::cuda {

// Where a set keeps a feature's codes.
struct FeaturePlace {
  int64_t first_stored;  // In Set::stored_rows and Set::stored_codes.
  int32_t stored;
  int32_t dense_column;  // Negative for a sparse feature.
  int32_t zero_code;
  int32_t missing_code;
};

// As in Queries.
struct QueryLists {
  int32_t count = 0;
  const int32_t* starts = nullptr;
  const int32_t* rows = nullptr;
  const float* gains = nullptr;
  const float* shares = nullptr;
  const float* weights = nullptr;
  const double* scales = nullptr;
};

struct alignas(16) ScoredRow {
  int64_t key;  // From score_key.
  int64_t index;
};

// A Dataset, its scores, and the working memory of its metrics.
struct Set {
  const uint8_t* codes = nullptr;  // By column, as in BinnedMatrix.
  int64_t padded_rows = 0;
  int32_t rows = 0;
  int32_t code_bytes = 1;
  const FeaturePlace* places = nullptr;
  const uint32_t* stored_rows = nullptr;
  const uint16_t* stored_codes = nullptr;
  const double* targets = nullptr;  // By column, then by row.
  const float* weights = nullptr;   // Null if all are one.
  double* scores = nullptr;         // By output, then by row.
  bool is_fresh = false;            // The scores are yet to be filled with the intercepts.
  QueryLists queries;

  double* losses = nullptr;     // By metric, with room for a value for each row.
  ScoredRow* orders = nullptr;  // Two of all rows for an ordered metric, or one for long queries.
  // In the order of scores: the weight before each row within its tile, then before each tile, then
  // the total.
  LabelWeights* weights_before = nullptr;

  HB_INLINE float weight(int32_t row) const { return weights != nullptr ? weights[row] : 1.0F; }

  HB_INLINE double target(int32_t column, int32_t row) const {
    return targets[int64_t{column} * rows + row];
  }

  HB_INLINE double& score(int32_t output, int32_t row) const {
    return scores[int64_t{output} * rows + row];
  }

  HB_INLINE double* losses_of(int32_t metric) const { return losses + int64_t{metric} * rows; }

  HB_INLINE int32_t dense_code(int32_t column, int32_t row) const {
    const int64_t index = column * padded_rows + row;
    return code_bytes == 1 ? codes[index] : reinterpret_cast<const uint16_t*>(codes)[index];
  }
};

// A sparse feature's entries lie in three runs: the missing ones, those above the zero_code by
// falling code, and those below it by rising code. Neither scan then crosses the unlisted rows. If
// those are the missing ones, all entries are in the last run.
struct SparseFeature {
  int64_t first;
  int32_t missing;
  int32_t above;
  int32_t below;
  int32_t feature;
  int32_t zero_code;
  int32_t value_bins;
};

// The training set's sparse features that vary, ascending, as the split search reads them.
struct SparseFeatures {
  int32_t count = 0;
  const SparseFeature* features = nullptr;
  const uint32_t* rows = nullptr;
  const uint16_t* codes = nullptr;
};

struct Metrics {
  const Metric* list = nullptr;
  int32_t count = 0;
  bool ordered = false;  // These say whether any is.
  bool of_queries = false;
};

HB_INLINE uint32_t row_number(const uint32_t* listed, int32_t row) {
  return listed != nullptr ? listed[row] : static_cast<uint32_t>(row);
}

struct Problem {
  int32_t rounds = 0;  // In this batch.
  Loss loss;
  const double* intercepts = nullptr;
  Set training;
  const Set* evaluation = nullptr;
  int32_t evaluation_sets = 0;
  const uint32_t* row_numbers = nullptr;  // The training set's, as RowNumbers::listed, or null.
  bool categorical = false;               // Whether any feature is.
  Constraints constraints;
  SparseFeatures sparse;
  Metrics metrics;

  const double* discounts = nullptr;
  int32_t shared_query_rows = 0;    // A longer query is ranked in Set::orders and in `ranked`.
  Ranked<float>* ranked = nullptr;  // As the training set's queries' rows.
};

}  // namespace hornbeam::cuda
