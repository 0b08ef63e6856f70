#pragma once

#include "cpu/simd/gradients.h"

namespace hornbeam::cpu::simd {

static double row_losses(const ScoredRows& scored, const Metric& measured, double* losses) {
  const ScoredRows rows = scored;
  const Metric metric = measured;
  const int64_t padded_end = (rows.end + kRowGroup - 1) / kRowGroup * kRowGroup;
  Doubles largest{};
  for (int64_t first = rows.begin; first < padded_end; first += kLongLanes) {
    const auto target = [&](int column) { return row_targets<Doubles>(rows, column, first); };
    const auto score = [&](int output) { return row_scores<Doubles>(rows, output, first); };
    const Doubles loss = weighted_loss(row_metric<Doubles>(metric, rows.loss, target, score),
                                       row_weights<HalfFloats>(rows, first));
    store(losses + first, loss);
    largest = greater(loss, largest);
  }
  return lane_max(largest);
}

static int64_t add_losses(const double* losses, int64_t count, double factor) {
  Longs sum{};
  for (int64_t i = 0; i < count; i += kLongLanes) {
    sum += loss_quanta(load<Doubles>(losses + i), factor);
  }
  return lane_sum(sum);
}

}  // namespace hornbeam::cpu::simd
