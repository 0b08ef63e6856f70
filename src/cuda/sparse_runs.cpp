#include "cuda/sparse_runs.h"

#include <algorithm>

namespace hornbeam::cuda {
namespace {

constexpr int64_t kFeaturesPerTask = 64;

// Rows stay ascending within a code, which keeps the search's gathers close.
void sort_feature(const BinnedMatrix& bins, SparseFeature& feature, SparseRuns& runs,
                  std::vector<uint64_t>& keys) {
  const SparseCodes& stored = bins.sparse;
  const int32_t missing_code = bins.features[feature.feature].missing_code();
  const int64_t first = stored.starts[feature.feature];
  keys.clear();
  for (int64_t entry = first; entry < stored.starts[feature.feature + 1]; ++entry) {
    const int32_t code = stored.codes[entry];
    const bool below = code < feature.zero_code;
    ++(below ? feature.below : code == missing_code ? feature.missing : feature.above);
    const uint64_t place = below ? missing_code + code : missing_code - code;
    keys.push_back(place << 32 | (entry - first));
  }
  std::ranges::sort(keys);
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    const int64_t entry = first + static_cast<uint32_t>(keys[i]);
    runs.rows[feature.first + i] = stored.rows[entry];
    runs.codes[feature.first + i] = stored.codes[entry];
  }
}

}  // namespace

SparseRuns sort_into_runs(const BinnedMatrix& bins, Workers& workers) {
  SparseRuns runs;
  int64_t entries = 0;
  for (int32_t feature = 0; feature < bins.feature_count(); ++feature) {
    const FeatureCodes& codes = bins.features[feature];
    if (!codes.is_sparse() || codes.used_codes() < 2) continue;
    runs.features.push_back({.first = entries,
                             .feature = feature,
                             .zero_code = codes.zero_code,
                             .value_bins = codes.value_bins});
    entries += bins.sparse.starts[feature + 1] - bins.sparse.starts[feature];
  }
  if (runs.features.empty()) return runs;
  runs.rows = Buffer<uint32_t>(entries);
  runs.codes = Buffer<uint16_t>(entries);
  workers.run_ranges(std::ssize(runs.features), kFeaturesPerTask,
                     [&](int64_t begin, int64_t end, int /*worker*/) {
                       std::vector<uint64_t> keys;
                       for (int64_t index = begin; index < end; ++index) {
                         sort_feature(bins, runs.features[index], runs, keys);
                       }
                     });
  return runs;
}

}  // namespace hornbeam::cuda
