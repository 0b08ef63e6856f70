// What is minimised: each objective's derivatives, loss and link.
//
// Derivatives are float32 and normalised, so that their size is near one whatever the user's
// units: weights are divided by a power of two above the largest, and residuals by another.
#pragma once

#include "math/elementary.h"

namespace hornbeam {

// The numbers are part of the model format.
enum class Objective : uint32_t { kSquaredError = 0, kLogistic = 1, kSoftmax = 2 };
inline constexpr Objective kLastObjective = Objective::kSoftmax;

struct Loss {
  Objective objective = Objective::kSquaredError;
  int outputs = 1;
  double residual_factor = 1;  // A power of two that normalises residuals.
};

template <class F>
struct Derivatives {
  F gradient;
  F hessian;
};

struct alignas(8) GradientPair {
  float gradient;
  float hessian;
};

// Bounds on derivatives that keep every later product inside float32's range.
inline constexpr float kSmallestDerivative = 0x1p-80F;
inline constexpr float kLargestDerivative = 0x1p40F;

// A row takes part in a tree if and only if this gives it a positive hessian. Rows left out of the
// sample come here with zero weight.
template <class F>
HB_INLINE Derivatives<F> weighted(Derivatives<F> row, F weight) {
  const F gradient = clamped(row.gradient, -kLargestDerivative, kLargestDerivative) * weight;
  const F hessian = clamped(row.hessian * weight, kSmallestDerivative, kLargestDerivative);
  return {magnitude(gradient) >= kSmallestDerivative ? gradient : F{},
          weight > 0.0F ? hessian : F{}};
}

// Beyond this, a probability's distance from 0 or 1 would only produce slow denormals.
inline constexpr float kLargestLogOdds = 40.0F;

// An objective reads a row through score(output) and reports through emit(output, value), so that
// each back end keeps its own layout. D holds float64 lanes.

struct SquaredError {
  template <class D, class Score, class Emit>
  static HB_INLINE void derivatives(const Loss& loss, D target, Score score, Emit emit) {
    using F = Like<float, D>;
    const F residual = convert<float>((score(0) - target) * loss.residual_factor);
    emit(0, Derivatives<F>{residual, splat<F>(1.0F)});
  }

  template <class D, class Score>
  static HB_INLINE D row_loss(const Loss& loss, D target, Score score) {
    const D residual = (score(0) - target) * loss.residual_factor;
    return residual * residual;
  }

  template <class D, class Score, class Emit>
  static HB_INLINE void response(const Loss& /*loss*/, Score score, Emit emit) {
    emit(0, score(0));
  }
};

struct Logistic {
  template <class D, class Score, class Emit>
  static HB_INLINE void derivatives(const Loss& /*loss*/, D target, Score score, Emit emit) {
    using F = Like<float, D>;
    const F label = convert<float>(target);
    const auto p = chances(clamped(convert<float>(score(0)), -kLargestLogOdds, kLargestLogOdds));
    emit(0, Derivatives<F>{p.yes * (1.0F - label) - p.no * label, p.yes * p.no});
  }

  template <class D, class Score>
  static HB_INLINE D row_loss(const Loss& /*loss*/, D target, Score score) {
    const D margin = score(0);
    return (greater(margin, D{}) - margin * target) +
           logarithm(1.0 + exponential(-magnitude(margin)));
  }

  template <class D, class Score, class Emit>
  static HB_INLINE void response(const Loss& /*loss*/, Score score, Emit emit) {
    emit(0, chances<D>(score(0)).yes);
  }

 private:
  template <class V>
  struct Chances {
    V yes;
    V no;
  };

  // Neither is taken as one minus the other, so both stay accurate near zero.
  template <class V>
  static HB_INLINE Chances<V> chances(V margin) {
    const V odds = exponential(-magnitude(margin));
    const V likely = 1 / (1 + odds);
    const V unlikely = odds * likely;
    return {margin >= 0 ? likely : unlikely, margin >= 0 ? unlikely : likely};
  }
};

struct Softmax {
  template <class D, class Score, class Emit>
  static HB_INLINE void derivatives(const Loss& loss, D target, Score score, Emit emit) {
    using F = Like<float, D>;
    const F label = convert<float>(target);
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

  template <class D, class Score>
  static HB_INLINE D row_loss(const Loss& loss, D target, Score score) {
    const Normaliser<D> all = normaliser<D>(loss, score);
    D own{};
    for (int k = 0; k < loss.outputs; ++k) own = target == static_cast<double>(k) ? score(k) : own;
    return logarithm(all.total) + (all.top - own);
  }

  // Score k is last read just before output k is emitted, so both may share their storage.
  template <class D, class Score, class Emit>
  static HB_INLINE void response(const Loss& loss, Score score, Emit emit) {
    const Normaliser<D> all = normaliser<D>(loss, score);
    for (int k = 0; k < loss.outputs; ++k) emit(k, exponential(score(k) - all.top) / all.total);
  }

 private:
  template <class D>
  struct Normaliser {
    D top;
    D total;
  };

  template <class D, class Score>
  static HB_INLINE Normaliser<D> normaliser(const Loss& loss, Score score) {
    Normaliser<D> all{score(0), D{}};
    for (int k = 1; k < loss.outputs; ++k) all.top = greater<D>(score(k), all.top);
    for (int k = 0; k < loss.outputs; ++k) all.total += exponential(score(k) - all.top);
    return all;
  }

  template <class D>
  static HB_INLINE Like<float, D> short_score(D score) {
    return clamped(convert<float>(score), -1e30F, 1e30F);
  }

  template <class D, class F>
  static HB_INLINE F odds(D score, F top) {
    return exponential(greater(short_score(score) - top, splat<F>(-kLargestLogOdds)));
  }
};

// Calls visit with a value of the objective's type. For host code.
template <class Visit>
inline __attribute__((always_inline)) auto with_objective(Objective objective, Visit visit) {
  switch (objective) {
    case Objective::kLogistic:
      return visit(Logistic{});
    case Objective::kSoftmax:
      return visit(Softmax{});
    case Objective::kSquaredError:
      break;
  }
  return visit(SquaredError{});
}

}  // namespace hornbeam
