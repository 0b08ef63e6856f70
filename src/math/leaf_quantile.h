// The leaves of absolute error and of quantiles: a weighted quantile of their rows' residuals.
//
// With W(k) the weight of a leaf's active rows whose residual_key is at most k, the leaf's step is
// residual_of the least k at which W(k) reaches the goal. A row's weight is its
// quantile_weight. So any method of selection gives the same bits. The leaf's value is
// the step's value_of_step, or zero if it has no active rows.
#pragma once

#include "math/fixed_point.h"

namespace hornbeam {

inline constexpr uint32_t kZeroResidualKey = 0x80000000;

// Keeps the top 32 bits of target - score, so the range is that of float64. Later rounds make up
// for the millionth that is cut off.
template <class D>
HB_INLINE Like<uint32_t, D> residual_key(D target, D score) {
  const D residual = target - score;
  const auto size = bits_as<int64_t>(magnitude(residual)) >> 32;
  return convert<uint32_t>(int64_t{kZeroResidualKey} + (residual < 0.0 ? -size : size));
}

HB_INLINE double residual_of(uint32_t key) {
  const bool negative = key < kZeroResidualKey;
  const uint64_t size = negative ? kZeroResidualKey - key : key - kZeroResidualKey;
  return negative ? -bits_as<double>(size << 32) : bits_as<double>(size << 32);
}

struct QuantileGoal {
  int64_t below_zero = 0;
  int64_t from_zero = 0;  // Never more than below_zero, nor than the leaf's weight.

  HB_INLINE int64_t at(uint32_t key) const {
    return key < kZeroResidualKey ? below_zero : from_zero;
  }
};

// As with squared error, reg_lambda is the weight of an imaginary row that needs no step. Where a
// range of steps is equally good, the goal gives the one nearest to zero.
HB_INLINE QuantileGoal quantile_goal(int64_t weight, const Loss& loss, int32_t output,
                                     const TreeScale& scale, const TreeSettings& settings) {
  const double quanta = 0x1p32 * scale.hessian_factor;
  const auto total = static_cast<double>(weight);
  const double lambda = settings.reg_lambda * quanta;
  const double alpha = settings.reg_alpha / loss.pinball_slope() * quanta;
  const double wanted = loss.levels[output] * (total + lambda);
  return {static_cast<int64_t>(lesser(wanted + alpha, 0x1.8p62)) + 1,
          lesser(static_cast<int64_t>(clamped(wanted - lambda - alpha, 0.0, total)), weight)};
}

// A row's weight in its leaf's quantile.
HB_INLINE int64_t quantile_weight(const Loss& loss, float hessian, double target,
                                  const TreeScale& scale) {
  if (loss.objective == Objective::kRelativeError) hessian *= relative_weight(target);
  return to_wide<float>({0, hessian}, scale, 0).hessian;
}

// The least value at which the weight reaches a goal, and what lies next to it.
struct Neighbourhood {
  double value = 0;
  double previous = 0;       // The greatest value below it, if any.
  int64_t below = 0;         // The weight of all values below it.
  int64_t first_weight = 0;  // That of the first row with the value.
};

// A quantile that moves from one value to the next in step with the weight between them.
struct Interpolation {
  int64_t total = 0;
  int64_t passed = 0;  // The weight up to the quantile.
  // Where rows have weights, there is no step to the last value, nor to one that weighs less than
  // this.
  int64_t least_weight = 0;

  // Rows that weigh `unit` each, and a place among them that counts from zero.
  static HB_INLINE Interpolation at_place(int64_t total, double unit, double place) {
    return {total, static_cast<int64_t>(clamped((place + 1) * unit, 0.0, 0x1.8p62))};
  }

  // `quanta` are those of a normalised weight of one.
  static HB_INLINE Interpolation at_level(int64_t total, double quanta, const Loss& loss,
                                          int32_t output) {
    const double level = loss.levels[output];
    const auto all = static_cast<double>(total);
    if (!loss.has_weights && loss.objective != Objective::kRelativeError) {
      return at_place(total, quanta, level * (all / quanta - 1));
    }
    return {total, static_cast<int64_t>(level * all),
            static_cast<int64_t>(clamped(loss.unit_weight * quanta, 1.0, 0x1.8p62))};
  }

  HB_INLINE int64_t goal() const { return lesser(passed + 1, total); }

  HB_INLINE double value(const Neighbourhood& near) const {
    const int64_t into = passed - near.below;
    const bool is_last = near.below + near.first_weight == total;
    if (near.below == 0 || into >= near.first_weight || (is_last && least_weight > 0)) {
      return near.value;
    }
    if (near.first_weight < least_weight) return near.previous;
    const double share = static_cast<double>(into) / static_cast<double>(near.first_weight);
    return near.previous + share * (near.value - near.previous);
  }
};

// It takes the place of quantile_goal where the loss interpolates.
HB_INLINE Interpolation leaf_interpolation(int64_t weight, const Loss& loss, int32_t output,
                                           const TreeScale& scale) {
  return Interpolation::at_level(weight, 0x1p32 * scale.hessian_factor, loss, output);
}

}  // namespace hornbeam
