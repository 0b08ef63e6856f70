// The metrics that need rows in the order of their scores, such as AUC.
#pragma once

#include "math/metrics.h"

namespace hornbeam {

// What a metric sorts a row by: anything that rises with the prediction.
template <class Score>
HB_INLINE double ordered_score(const Metric& metric, const Loss& loss, Score score) {
  const double own = score(greater(metric.only_output, 0));
  if (metric.rival >= 0) return own - score(metric.rival);
  if (loss.link != Link::kSoftmax) {
    return loss.link == Link::kStep ? respond_alone(loss.link, own) : own;
  }
  const auto all = softmax_normaliser<double>(loss.outputs, score);
  return (own - all.top) - logarithm(all.total);
}

struct OrderedLabel {
  double target;
  float weight;
};

template <class Target>
HB_INLINE OrderedLabel ordered_label(const Metric& metric, const Loss& loss, Target target,
                                     float weight) {
  const double own = target(loss.target_column(greater(metric.only_output, 0)));
  if (!loss.has_classes()) return {metric.label(own), weight};
  const bool is_positive = own == metric.only_output;
  const bool counts = is_positive || metric.rival < 0 || own == metric.rival;
  return {is_positive ? 1.0 : 0.0, counts ? weight : 0.0F};
}

// Rises with the score, and is equal only for equal scores. Even NaN has a place.
template <class D>
HB_INLINE Like<int64_t, D> score_key(D score) {
  const auto size = bits_as<int64_t>(magnitude(score));
  return score < 0.0 ? -size : size;
}

// Weight in quanta, by label. A soft label shares its row between the two.
struct LabelWeights {
  int64_t positive = 0;
  int64_t negative = 0;

  HB_INLINE LabelWeights operator+(const LabelWeights& other) const {
    return {positive + other.positive, negative + other.negative};
  }
  HB_INLINE LabelWeights operator-(const LabelWeights& other) const {
    return {positive - other.positive, negative - other.negative};
  }
};

HB_INLINE LabelWeights label_weights(double target, float weight) {
  const double quanta = weight * 0x1p32;
  return {static_cast<int64_t>(quanta * target), static_cast<int64_t>(quanta * (1 - target))};
}

// The mean precision while the tied rows are taken in, both labels at an even pace.
HB_INLINE double mean_precision(LabelWeights above, LabelWeights tied) {
  const auto before = static_cast<double>(above.positive + above.negative);
  const auto added = static_cast<double>(greater<int64_t>(tied.positive + tied.negative, 1));
  const double share = static_cast<double>(tied.positive) / added;
  if (before == 0) return share;
  const double surplus = static_cast<double>(above.positive) - share * before;
  return share + surplus / added * logarithm(1 + added / before);
}

// For a row with a target of one: multiply it by the target. `above` is
// of the rows with a higher score, and `tied` of those with the same, the row itself among them.
HB_INLINE double ordered_metric(MetricKind kind, LabelWeights above, LabelWeights tied,
                                LabelWeights all) {
  if (kind == MetricKind::kPrecisionArea) return mean_precision(above, tied);
  const LabelWeights reached = above + tied;
  if (kind == MetricKind::kAuc) {
    const double beaten = static_cast<double>(all.negative - reached.negative) +
                          0.5 * static_cast<double>(tied.negative);
    return beaten / static_cast<double>(greater<int64_t>(all.negative, 1));
  }
  return static_cast<double>(reached.positive) /
         static_cast<double>(greater<int64_t>(reached.positive + reached.negative, 1));
}

}  // namespace hornbeam
