// A model as the prediction kernel reads it.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "cuda/device.h"
#include "cuda/tuning.h"
#include "math/objectives.h"

namespace hornbeam::cuda {

// One 16-byte load.
struct alignas(16) ForestNode {
  double number;  // A threshold, or a leaf's value.
  int32_t left;   // Within the tree, with the right child after it. Zero for a leaf.
  int32_t test;   // Twice the column, plus one if missing values go left.
};

struct Forest {
  Loss loss;
  int64_t rounds = 0;
  int32_t columns = 0;  // Only the features that the model uses.
  const double* intercepts = nullptr;
  const int64_t* tree_starts = nullptr;
  const ForestNode* nodes = nullptr;
};

// Value is float or double.
template <class Value>
struct RowChunk {
  const Value* values = nullptr;  // By column, then by row.
  int32_t rows = 0;
  double* predictions = nullptr;  // By row, then by output.
  bool response = false;
};

template <class Value>
void launch_predict(cudaStream_t stream, const Card& card, const Tuning& tuning,
                    const Forest& forest, const RowChunk<Value>& chunk);

}  // namespace hornbeam::cuda
