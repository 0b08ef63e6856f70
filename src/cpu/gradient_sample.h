// The steps of math/gradient_sample.h, on one output's weighted derivatives.
#pragma once

#include <span>

#include "base/workers.h"
#include "cpu/kernels.h"
#include "cpu/shards.h"

namespace hornbeam::cpu {

using BucketRows = std::span<int64_t, kGradientBuckets>;

// Adds to `rows`.
void count_by_gradient(const Kernels& kernels, const Shards& shards, const GradientPair* pairs,
                       BucketRows rows, Workers& workers);

float choose_cutoff(BucketRows rows, float share);

}  // namespace hornbeam::cpu
