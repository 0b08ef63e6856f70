#pragma once

#include <vector>

#include "model/model.h"

namespace hornbeam {

struct ListedSplit {
  int64_t node = 0;  // Among all of the model's. It has its feature and its side for NaN.
  std::vector<int32_t> categories;
  bool go_left = false;  // Every other category goes the other way.
};

// Gives the splits, which are in the order of their nodes, an encoding and a set. Categories that
// no split of an encoding tells apart share a code, and a column gets more encodings as codes run
// out.
void encode_listed_splits(Model& model, std::vector<ListedSplit> splits, Lookup lookup);

}  // namespace hornbeam
