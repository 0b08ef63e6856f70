// From raw scores to predictions.
#pragma once

#include "math/elementary.h"

namespace hornbeam {

// The numbers are part of the model format.
enum class Link : uint32_t {
  kIdentity,
  kLogit,
  kSoftmax,
  kLog,
  kSorted,  // Puts a row's quantiles in order, so that they never cross.
  // Only the drop-ins use the rest.
  kSoftplus,
  kStep,  // One above zero, and otherwise zero.
  kSignedSquare,
  kStacked,  // Each later output lies its stacked_gap above the one before.
};

// For host code.
inline constexpr const char* kLinkNames[] = {"identity", "logit",         "softmax",
                                             "log",      "sorted",        "softplus",
                                             "step",     "signed_square", "stacked"};

inline constexpr double kLeastGap = 1e-6;

template <class D>
HB_INLINE D stacked_gap(D score) {
  return softplus(score) + kLeastGap;
}

template <class V>
struct Chances {
  V yes;
  V no;
};

// Neither is taken as one minus the other, so both stay accurate near zero.
template <class V>
HB_INLINE Chances<V> chances(V log_odds) {
  const V odds = exponential(-magnitude(log_odds));
  const V likely = 1 / (1 + odds);
  const V unlikely = odds * likely;
  return {log_odds >= 0 ? likely : unlikely, log_odds >= 0 ? unlikely : likely};
}

template <class D>
struct SoftmaxNormaliser {
  D top;
  D total;
};

template <class D, class Score>
HB_INLINE SoftmaxNormaliser<D> softmax_normaliser(int outputs, Score score) {
  SoftmaxNormaliser<D> all{score(0), D{}};
  for (int k = 1; k < outputs; ++k) all.top = greater<D>(score(k), all.top);
  for (int k = 0; k < outputs; ++k) all.total += exponential(score(k) - all.top);
  return all;
}

// For the links that treat each output alone. The others leave the score as it is.
template <class D>
HB_INLINE D respond_alone(Link link, D score) {
  if (link == Link::kIdentity) return score;
  if (link == Link::kLogit) return chances(score).yes;
  if (link == Link::kSoftplus) return softplus(score);
  if (link == Link::kStep) return score > 0.0 ? splat<D>(1.0) : D{};
  if (link == Link::kSignedSquare) return score * magnitude(score);
  return link == Link::kLog ? exponential(score) : score;
}

// In place: store(k, value) must change what score(k) reads. D holds float64 lanes.
template <class D, class Score, class Store>
HB_INLINE void respond(Link link, int outputs, Score score, Store store) {
  if (link == Link::kSoftmax) {
    const SoftmaxNormaliser<D> all = softmax_normaliser<D>(outputs, score);
    for (int k = 0; k < outputs; ++k) store(k, exponential(score(k) - all.top) / all.total);
  } else if (link == Link::kSorted) {
    for (int end = 1; end < outputs; ++end) {
      for (int k = end; k > 0; --k) {
        const D before = score(k - 1);
        const D own = score(k);
        store(k - 1, own < before ? own : before);
        store(k, own < before ? before : own);
      }
    }
  } else if (link == Link::kStacked) {
    for (int k = 1; k < outputs; ++k) store(k, score(k - 1) + stacked_gap<D>(score(k)));
  } else {
    for (int k = 0; k < outputs; ++k) store(k, respond_alone<D>(link, score(k)));
  }
}

}  // namespace hornbeam
