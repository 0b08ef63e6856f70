// The derivatives of the objectives that only the drop-ins offer.
#pragma once

#include "math/formulas.h"

namespace hornbeam {

// Half the square of log(1 + score) - log(1 + target).
struct SquaredLog : EachOutput<SquaredLog> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& /*loss*/, int /*output*/, D target, D score) {
    const F shifted = clamped(convert<float>(score + 1.0), 0x1.1p-20F, 0x1p60F);
    const F distance = convert<float>(logarithm(convert<double>(shifted) / (target + 1.0)));
    return {distance / shifted, greater((1.0F - distance) / (shifted * shifted), splat<F>(1e-6F))};
  }
};

// Huber's gradient, with the hessian of squared error.
struct ClippedError : EachOutput<ClippedError> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int output, D target, D score) {
    return {Huber::derive<D>(loss, output, target, score).gradient, splat<F>(1.0F)};
  }
};

// delta / sqrt(delta^2 + residual^2).
template <class F>
HB_INLINE F hyperbola_flatness(F residual, float delta) {
  const F ratio = clamped(residual / delta, -0x1p60F, 0x1p60F);
  return 1.0F / square_root(1.0F + ratio * ratio);
}

struct PseudoHuber : EachOutput<PseudoHuber> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int output, D target, D score) {
    const F residual = bounded_residual(loss, target, score);
    const F flatness = hyperbola_flatness(residual, bounded_delta(loss, output));
    return {residual * flatness, flatness * flatness * flatness};
  }
};

struct Fair : EachOutput<Fair> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int output, D target, D score) {
    const float delta = bounded_delta(loss, output);
    const F residual = bounded_residual(loss, target, score);
    const F flatness = delta / (magnitude(residual) + delta);
    return {residual * flatness, flatness * flatness};
  }
};

template <class D, class F = Like<float, D>>
HB_INLINE F relative_weight(D target) {
  return 1.0F / clamped(magnitude(convert<float>(target)), 1.0F, 0x1p60F);
}

struct RelativeError : EachOutput<RelativeError> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int output, D target, D score) {
    const F sign = Pinball::derive<D>(loss, output, target, score).gradient;
    return {sign * relative_weight(target), splat<F>(1.0F)};
  }
};

// An output's spread is the square of the mean root of its residuals' sizes, over all training
// rows. The roots are added as integers.
inline constexpr float kSpreadQuanta = 0x1p26F;

template <class D, class F>
HB_INLINE Like<int32_t, F> spread_quanta(const Loss& loss, D target, D score, F weight) {
  const F root = square_root(magnitude(bounded_residual(loss, target, score)));
  return convert<int32_t>(lesser(root * weight, splat<F>(31.0F)) * kSpreadQuanta + 0.5F);
}

HB_INLINE float spread(const Loss& loss, int output) {
  const auto sum = static_cast<double>(loss.spread_sums[int64_t{output} * loss.spread_stride]);
  const double root = sum / (loss.total_weight * kSpreadQuanta);
  return clamped(static_cast<float>(root * root), 0x1p-60F, 0x1p60F);
}

// Pseudo-Huber with the spread as delta, and the hessian of the least parabola above it.
struct SmoothAbsolute : EachOutput<SmoothAbsolute> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int output, D target, D score) {
    const F residual = bounded_residual(loss, target, score);
    const F flatness = hyperbola_flatness(residual, spread(loss, output));
    return {residual * flatness, flatness};
  }
};

// The pinball loss with its corner rounded by a tanh, and again the least parabola's hessian.
struct SmoothQuantile : EachOutput<SmoothQuantile> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& loss, int output, D target, D score) {
    constexpr float kWidth = 0.04F;  // Of the spread.
    constexpr float kLeastSecant = 3e-4F;
    const float scale = spread(loss, output);
    const F x = clamped(bounded_residual(loss, target, score) / (kWidth * scale), -1e6F, 1e6F);
    const F secant = tanh_over(magnitude(x));
    const auto tilt = static_cast<float>(1 - 2 * loss.levels[output]);
    return {(secant * x + tilt) * (0.5F * scale),
            greater(secant, splat<F>(kLeastSecant)) * (0.5F / kWidth)};
  }

 private:
  // tanh(size) / size. Near zero the closed form would cancel.
  template <class F>
  static HB_INLINE F tanh_over(F size) {
    const F near = lesser(size * size, splat<F>(1.0F));
    const F series = 1.0F + near * (-1.0F / 3 + near * (2.0F / 15 - near * (17.0F / 315)));
    const F far = greater(size, splat<F>(0.125F));
    const F decay = exponential(greater(-2.0F * far, splat<F>(-kLargestLogOdds)));
    return size < 0.125F ? series : (1.0F - decay) / ((1.0F + decay) * far);
  }
};

// Squared error with unequal weights above and below. With the stacked link, an output's score
// moves its own prediction and all later ones.
struct Expectile {
  template <class D, class Target, class Score, class Emit>
  static HB_INLINE void derivatives(const Loss& loss, Target target, Score score, Emit emit) {
    using F = Like<float, D>;
    if (loss.link != Link::kStacked) {
      for (int k = 0; k < loss.outputs; ++k) emit(k, alone<D>(loss, k, target(0), score(k)));
      return;
    }
    D prediction = score(0);
    for (int k = 1; k < loss.outputs; ++k) prediction += stacked_gap<D>(score(k));
    Derivatives<F> later{};
    for (int k = loss.outputs - 1; k >= 0; --k) {
      const Derivatives<F> own = alone<D>(loss, k, target(0), prediction);
      later = {later.gradient + own.gradient, later.hessian + own.hessian};
      if (k == 0) return emit(k, later);
      const F slope = chances(greater(convert<float>(score(k)), splat<F>(-kLargestLogOdds))).yes;
      emit(k, Derivatives<F>{later.gradient * slope, later.hessian * slope * slope});
      prediction -= stacked_gap<D>(score(k));
    }
  }

 private:
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> alone(const Loss& loss, int output, D target, D prediction) {
    const auto level = static_cast<float>(loss.levels[output]);
    const F residual = bounded_residual(loss, target, prediction);
    const F weight = residual < 0.0F ? splat<F>(level) : splat<F>(1.0F - level);
    return {residual * weight, weight};
  }
};

struct Hinge : EachOutput<Hinge> {
  template <class D, class F = Like<float, D>>
  static HB_INLINE Derivatives<F> derive(const Loss& /*loss*/, int /*output*/, D target, D score) {
    const F side = convert<float>(target) * 2.0F - 1.0F;
    const F inside = convert<float>(score) * side < 1.0F ? splat<F>(1.0F) : F{};
    return {-side * inside, inside};
  }
};

// A logistic loss for each class.
struct OneAgainstRest {
  template <class D, class Target, class Score, class Emit>
  static HB_INLINE void derivatives(const Loss& loss, Target target, Score score, Emit emit) {
    using F = Like<float, D>;
    const F label = convert<float>(target(0));
    const auto is_class = [&](int k) {
      return convert<double>(label == static_cast<float>(k) ? splat<F>(1.0F) : F{});
    };
    Loss apart = loss;
    apart.target_columns = loss.outputs;
    Logistic::derivatives<D>(apart, is_class, score, emit);
  }
};

}  // namespace hornbeam
