// An evaluation set's total loss, as an integer sum that no order of addition can change.
// One pass finds the largest weighted loss, and a second adds up loss_quanta.
#pragma once

#include "math/elementary.h"

namespace hornbeam {

struct LossSum {
  double largest = 0;  // Never negative, so its bits order as an integer's do.
  int64_t quanta = 0;
};

template <class D>
HB_INLINE D weighted_loss(D row_loss, Like<float, D> weight) {
  constexpr double kLargestLoss = 0x1p900;
  const D bounded = greater(lesser(row_loss, splat<D>(kLargestLoss)), D{});
  return bounded * convert<double>(weight);
}

// Quanta per unit of loss: the power of two at which `rows` losses cannot overflow.
HB_INLINE double loss_factor(double largest, int64_t rows) {
  const int row_bits = exponent_above(static_cast<double>(rows));
  return power_of_two(62 - row_bits - greater(exponent_above(largest), -900));
}

template <class D>
HB_INLINE Like<int64_t, D> loss_quanta(D loss, double factor) {
  return convert<int64_t>(loss * factor);
}

HB_INLINE double total_loss(const LossSum& sum, int64_t rows) {
  return static_cast<double>(sum.quanta) / loss_factor(sum.largest, rows);
}

}  // namespace hornbeam
