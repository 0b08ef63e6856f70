// Decides how much grows at once, within the memory at hand.
#pragma once

#include <cstdint>
#include <span>

#include "backend/training.h"
#include "cuda/tuning.h"

namespace hornbeam::cuda {

// What some rounds ask for. Other settings are data, and change without new memory or graphs.
struct Demand {
  int32_t max_depth = 0;
  int32_t max_splits = 0;   // No more than the depth and the rows allow.
  bool best_first = false;  // False if the limit on leaves cannot bind.
  int32_t features = 0;     // The most for one tree.
  bool same_features = true;

  bool covers(const Demand& other) const;
};

Demand find_demand(const TreeSettings& settings, std::span<const RoundPlan> rounds, int64_t rows);

struct Capacity {
  int32_t rounds = 0;  // In a batch.
  int32_t trees = 0;   // In a wave.
  int32_t waves_per_round = 0;
  int64_t logged_trees = 0;  // How many of the largest size the log holds: at least a wave.

  // For each tree.
  int32_t splits = 0;
  int32_t unrolled_steps = 0;  // Zero for a loop.
  int32_t expansions = 0;
  int32_t slots = 0;
  int32_t groups = 0;
  int32_t codes = 0;
  int64_t slot_cells = 0;
  int64_t panel_bytes = 0;
  bool shares_panels = false;

  int64_t nodes() const { return 2 * int64_t{splits} + 1; }
  int64_t candidates() const { return 2 * int64_t{expansions} * groups; }
};

Capacity choose_capacity(const Demand& demand, const TrainingProblem& problem, const Tuning& tuning,
                         int64_t free_bytes);

}  // namespace hornbeam::cuda
