#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"

namespace hornbeam {

// Codes below value_bins are ranges of values, in order. The code value_bins marks a missing value.
struct FeatureCodes {
  int32_t value_bins = 1;
  bool has_missing = false;

  int32_t missing_code() const { return value_bins; }
  int32_t used_codes() const { return value_bins + (has_missing ? 1 : 0); }
};

// Bin codes by column: one byte each if every feature's missing code fits in one, otherwise two.
struct BinnedMatrix {
  static constexpr int64_t kRowAlignment = 64;

  int64_t rows = 0;
  int64_t padded_rows = 0;  // A multiple of kRowAlignment. The padding holds code zero.
  int32_t code_bytes = 1;
  std::vector<FeatureCodes> features;
  Buffer<uint8_t> codes;

  int32_t feature_count() const { return static_cast<int32_t>(features.size()); }
  const uint8_t* column(int32_t feature) const {
    return codes.data() + feature * padded_rows * code_bytes;
  }
  uint8_t* column(int32_t feature) { return codes.data() + feature * padded_rows * code_bytes; }
};

struct Dataset {
  BinnedMatrix bins;
  std::span<const double> targets;  // The caller's memory. Classes are numbered from zero.
  Buffer<float> weights;            // Normalised to at most one. Empty if all are one.

  int64_t rows() const { return bins.rows; }
};

}  // namespace hornbeam
