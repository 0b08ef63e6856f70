// Turns categorical columns into features. docs/categories.md gives the reasons.
#pragma once

#include <functional>
#include <vector>

#include "base/row_vector.h"
#include "train/targets.h"

namespace hornbeam {

struct FittedEncoding {
  Encoding encoding;
  int32_t set_codes = 0;  // If not zero, its values are this many codes, to be split by sets.
  bool singles = false;   // Whether each set is one category.
  // If not empty, what training rows see in its place, by EncodedColumn::slots. No row's own target
  // has a part in its value.
  std::vector<double> by_slot;
};

struct EncodedColumn {
  std::vector<FittedEncoding> encodings;
  Buffer<int32_t> slots;  // For each training row: its fold and its category.
};

struct EncodingData {
  const LabelledTable& set;
  const Weights& weights;
  const Baseline& baseline;
  // Gives warm_up_scores.
  std::function<RowVector<double>(std::span<const int32_t> left_out)> warm_up;
};

std::vector<EncodedColumn> encode_columns(std::span<const int32_t> columns,
                                          const EncodingData& data, const Params& params,
                                          Workers& workers);

}  // namespace hornbeam
