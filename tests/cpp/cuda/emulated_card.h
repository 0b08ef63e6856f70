#pragma once

#include <gtest/gtest.h>

#include "cuda/tuning.h"
#include "emulator/control.h"
#include "support/problems.h"

namespace hornbeam::testing {

// Starts from the emulator's defaults, and fails on a broken rule or on leaked device memory.
class EmulatedCard : public ::testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;
};

// Empties every card's cache, so that the next arrays are poison again. Returns the bytes in use.
uint64_t release_cache();

Trainer cuda_trainer(const Problem& problem, const cuda::Tuning& tuning, Workers& workers);

// Starts from an empty cache.
Fit fit_on_cuda(const Problem& problem, const cuda::Tuning& tuning = {});

::testing::AssertionResult matches_cpu(const Problem& problem, const cuda::Tuning& tuning = {});

// The most splits between a root and a leaf.
int32_t depth_of(std::span<const Node> tree);

}  // namespace hornbeam::testing
