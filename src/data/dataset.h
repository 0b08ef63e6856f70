#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "data/row_numbers.h"

namespace hornbeam {

// Codes below value_bins are ranges of values, in order, or categories. The code value_bins marks
// a missing value.
struct FeatureCodes {
  int32_t value_bins = 1;
  bool has_missing = false;
  int32_t dense_column = 0;  // Negative for a sparse feature, which is never categorical.
  int32_t zero_code = 0;     // Of the rows that a sparse feature does not list. It may be missing.

  int32_t missing_code() const { return value_bins; }
  int32_t used_codes() const { return value_bins + (has_missing ? 1 : 0); }
  bool lists_all_values() const { return zero_code == missing_code(); }
  bool is_sparse() const { return dense_column < 0; }
};

// The rows of sparse features whose code is not their zero_code, ascending within each feature.
struct SparseCodes {
  std::vector<int64_t> starts;  // For each feature, then the end. Empty if none is sparse.
  Buffer<uint32_t> rows;
  Buffer<uint16_t> codes;
};

// Bin codes by column: one byte each if every dense feature's missing code fits in one, otherwise
// two. Which features are sparse may differ between sets, and never changes a model.
struct BinnedMatrix {
  static constexpr int64_t kRowAlignment = 64;

  int64_t rows = 0;
  int64_t padded_rows = 0;  // A multiple of kRowAlignment. The padding holds code zero.
  int32_t code_bytes = 1;
  int32_t dense_columns = 0;
  std::vector<FeatureCodes> features;
  Buffer<uint8_t> codes;
  SparseCodes sparse;

  int32_t feature_count() const { return static_cast<int32_t>(features.size()); }
  // Of a dense feature.
  const uint8_t* column(int32_t feature) const { return codes.data() + offset(feature); }
  uint8_t* column(int32_t feature) { return codes.data() + offset(feature); }

 private:
  int64_t offset(int32_t feature) const {
    return features[feature].dense_column * padded_rows * code_bytes;
  }
};

// Empty unless the objective or a metric needs them.
struct Queries {
  std::vector<int32_t> starts;  // In `rows`, for each query and then the end.
  std::vector<int32_t> rows;    // Query after query, each in the order that breaks its ties.
  int32_t longest = 0;
  // The training set's: Ranked::gain for each of `rows`, scaled by its query's best.
  std::vector<float> gains;
  std::vector<float> shares;  // The same for Ranked::share, if the loss needs it.
  // An evaluation set's: each query's weight, and by metric and then by query, the `scale` of
  // ranked_metric_quanta.
  std::vector<float> weights;
  std::vector<double> scales;

  int64_t count() const { return starts.empty() ? 0 : std::ssize(starts) - 1; }
};

// Copies share their memory.
class Dataset {
  struct Storage {
    BinnedMatrix bins;
    Buffer<float> weights;
    Queries queries;
  };
  std::shared_ptr<const Storage> storage_;

 public:
  Dataset(BinnedMatrix codes, std::span<const double> targets, Buffer<float> row_weights = {},
          Queries groups = {})
      : storage_(std::make_shared<Storage>(
            Storage{std::move(codes), std::move(row_weights), std::move(groups)})),
        targets(targets) {}

  int64_t rows() const { return bins.rows; }

  const BinnedMatrix& bins = storage_->bins;
  // The caller's memory, by column and then by row. Classes are numbered from zero.
  std::span<const double> targets;
  RowNumbers row_numbers;                            // The caller's memory too.
  int64_t all_rows = bins.rows;                      // Of all the members of a cluster.
  const Buffer<float>& weights = storage_->weights;  // Normalised to at most one. Empty if all are.
  const Queries& queries = storage_->queries;
};

}  // namespace hornbeam
