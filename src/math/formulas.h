// The derivatives of hornbeam's own objectives that treat rows alone. Ranking is in ranking.h.
#pragma once

#include "math/loss.h"

namespace hornbeam {

// Beyond this, a probability's distance from 0 or 1 would only produce slow denormals.
inline constexpr float kLargestLogOdds = 40.0F;

// A formula reads a row through target(column) and score(output), and reports through
// emit(output, derivatives), so that each back end keeps its own layout. D holds float64 lanes.
template <class Formula>
struct EachOutput {
  template <class D, class Target, class Score, class Emit>
  static HB_INLINE void derivatives(const Loss& loss, Target target, Score score, Emit emit) {
    for (int k = 0; k < loss.outputs; ++k) {
      emit(k, of_output<D>(loss, k, target(loss.target_column(k)), score(k)));
    }
  }

  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> of_output(const Loss& loss, int output, D target, D score) {
    const Derivatives<F> row = Formula::template derive<D>(loss, output, target, score);
    if (!loss.weighs_labels) return row;
    const F weight = convert<float>(target) == 1.0F ? splat<F>(loss.label_weight(output, 1))
                                                    : splat<F>(loss.label_weight(output, 0));
    return {row.gradient * weight, row.hessian * weight};
  }
};

struct SquaredError : EachOutput<SquaredError> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int /*output*/, D target, D score) {
    return {convert<float>((score - target) * loss.factor), splat<F>(1.0F)};
  }
};

// Normalised, and small enough to be squared.
template <class D>
HB_INLINE Like<float, D> bounded_residual(const Loss& loss, D target, D score) {
  return clamped(convert<float>((score - target) * loss.factor), -0x1p60F, 0x1p60F);
}

HB_INLINE float bounded_delta(const Loss& loss, int output) {
  return clamped(static_cast<float>(loss.levels[output] * loss.factor), 0x1p-60F, 0x1p60F);
}

// The hessian is that of the least parabola above the loss. The loss's own is zero beyond delta,
// and a constant one would move far-off leaves by only delta a round.
struct Huber : EachOutput<Huber> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int output, D target, D score) {
    const float delta = bounded_delta(loss, output);
    const F residual = bounded_residual(loss, target, score);
    return {clamped(residual, -delta, delta),
            delta / greater(magnitude(residual), splat<F>(delta))};
  }
};

struct Pinball : EachOutput<Pinball> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int output, D target, D score) {
    const auto level = static_cast<float>(loss.levels[output]);
    // Only the sign matters, and the factor keeps that of the least float64.
    const F residual = convert<float>((score - target) * 0x1p1000);
    const bool zero_is_above = loss.interpolates && loss.objective == Objective::kQuantile;
    const F at_zero = splat<F>(zero_is_above ? 1.0F - level : 0.0F);
    const F gradient =
        residual > 0.0F ? splat<F>(1.0F - level) : (residual < 0.0F ? splat<F>(-level) : at_zero);
    return {gradient * loss.pinball_slope(), splat<F>(1.0F)};
  }
};

// Poisson at a power of one, and gamma at two.
struct Tweedie : EachOutput<Tweedie> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int /*output*/, D target, D score) {
    const F amount = lesser(convert<float>(target * loss.factor), splat<F>(0x1p60F));
    const F log_mean = clamped(convert<float>(score + loss.log_factor), -40.0F, 40.0F);
    const float power = loss.power;
    const F expected = power == 2 ? splat<F>(1.0F) : exponential(log_mean * (2 - power));
    const F observed = power == 1 ? amount : amount * exponential(log_mean * (1 - power));
    return {expected - observed, expected * (2 - power) + observed * (power - 1)};
  }
};

struct Logistic : EachOutput<Logistic> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int /*output*/, D target, D score) {
    const F label = convert<float>(target);
    const F log_odds = convert<float>(score) * static_cast<float>(loss.slope);
    const auto p = chances(clamped(log_odds, -kLargestLogOdds, kLargestLogOdds));
    return {p.yes * (1.0F - label) - p.no * label, p.yes * p.no};
  }
};

struct Softmax {
  template <class D, class Target, class Score, class Emit>
  static HB_INLINE void derivatives(const Loss& loss, Target target, Score score, Emit emit) {
    using F = Like<float, D>;
    const F label = convert<float>(target(0));
    F top = short_score(score(0));
    for (int k = 1; k < loss.outputs; ++k) top = greater(short_score(score(k)), top);
    // A processor's stack has room to save computing the odds twice; a GPU thread's has not.
    constexpr int kRemembered = std::is_arithmetic_v<D> ? 1 : 128;
    F remembered[kRemembered];
    remembered[0] = odds(score(0), top);
    F total = remembered[0];
    for (int k = 1; k < loss.outputs; ++k) {
      const F own = odds(score(k), top);
      if (k < kRemembered) remembered[k] = own;
      total += own;
    }
    const F inverse = 1.0F / total;
    for (int k = 0; k < loss.outputs; ++k) {
      const F p = (k < kRemembered ? remembered[k % kRemembered] : odds(score(k), top)) * inverse;
      // Twice the diagonal bounds the full hessian, so that all classes can step at once.
      emit(k, Derivatives<F>{label == static_cast<float>(k) ? p - 1.0F : p, 2.0F * p * (1.0F - p)});
    }
  }

 private:
  template <class D>
  static HB_INLINE Like<float, D> short_score(D score) {
    return clamped(convert<float>(score), -1e30F, 1e30F);
  }

  template <class D, class F>
  static HB_INLINE F odds(D score, F top) {
    return exponential(greater(short_score(score) - top, splat<F>(-kLargestLogOdds)));
  }
};

// The derivatives are in their place already, from a ranking pass or from outside, and only wait
// for their weights.
struct Supplied {};

}  // namespace hornbeam
