// What is measured on evaluation sets. Every metric is a value for each row, or for each query,
// which is weighted and added up as in loss_sum.h.
#pragma once

#include "math/objectives.h"

namespace hornbeam {

enum class MetricKind : int32_t {
  // Of rows alone.
  kSquaredError,
  kAbsoluteError,
  kRelativeError,
  kPinball,
  kHuber,
  kDeviance,
  kLogLoss,
  kMistakes,
  kSquaredLogError,
  kPseudoHuber,
  kFair,
  kExpectile,
  kCrossEntropy,  // Log loss that takes the predictions as chances, whatever they are.
  kMistakesAt,    // Where predictions above the parameter mean a label of one.
  kMisses,        // The right class is not alone among as many as the parameter.
  // Of rows among all others, in the order of their scores.
  kAuc,
  kAveragePrecision,
  kPrecisionArea,  // Under the precision-recall curve, with ties spread evenly.
  // Of queries: see ranking.h.
  kNdcg,
  kMap,
  kPrecision,
  // Of the pairs within a query. Queries count equally, apart from those that have no value.
  kQueryAuc,
  kQueryPrecisionArea,
};

struct Metric {
  MetricKind kind = MetricKind::kSquaredError;
  int32_t cutoff = INT32_MAX;  // The ranks that count.
  double parameter = 0;        // A pinball loss's level, a deviance's power, and so on.
  double factor = 1;           // A power of two that normalises residuals before they are squared.
  int32_t only_output = -1;    // If not negative, the others are left out.
  int32_t rival = -1;          // If not negative, only_output is set against this class alone.
  int32_t ordering = -1;       // Ordered metrics with the same number sort the rows alike.
  bool is_binary = false;      // Any target above zero counts as one, and any other as zero.
  double floor = 0;            // The least prediction in a logarithm, or target in a denominator.

  HB_INLINE bool is_of_rows_alone() const { return kind < MetricKind::kAuc; }
  HB_INLINE bool is_of_queries() const { return kind >= MetricKind::kNdcg; }
  HB_INLINE bool is_ordered() const { return !is_of_rows_alone() && !is_of_queries(); }
  HB_INLINE bool is_of_pairs() const { return kind >= MetricKind::kQueryAuc; }

  template <class D>
  HB_INLINE D label(D target) const {
    if (!is_binary) return target;
    return target > 0.0 ? splat<D>(1.0) : D{};
  }
};

// A chance above one has a negative loss, and sums take none. So this is added to each row's cross
// entropy, and taken off their mean.
inline constexpr double kCrossEntropyOffset = 128;

template <class D>
HB_INLINE D surprise(D chance, double floor) {
  return -logarithm(clamped(chance, greater(floor, 0x1p-1000), 0x1p120));
}

template <class D, class Score>
HB_INLINE D prediction_of(const Loss& loss, int output, Score score) {
  if (loss.link != Link::kStacked) return respond_alone<D>(loss.link, score(output) * loss.slope);
  D prediction = score(0);
  for (int k = 1; k <= output; ++k) prediction += stacked_gap<D>(score(k));
  return prediction;
}

template <class D>
HB_INLINE D deviance(D target, D mean, double power, double floor) {
  constexpr double kTiny = 0x1p-1000;
  mean = greater(mean, splat<D>(greater(floor, kTiny)));
  const D ratio = clamped(target / mean, kTiny, 1 / kTiny);
  const D log_ratio = logarithm(ratio);
  if (power == 1) return 2.0 * (target * log_ratio + (mean - target));
  if (power == 2) return 2.0 * ((ratio - 1.0) - log_ratio);
  const D own = target > 0.0 ? exponential(log_ratio * (2 - power)) : D{};
  const D shape = (own * (1 / (2 - power)) - ratio) * (1 / (1 - power)) + 1 / (2 - power);
  return 2.0 * exponential(logarithm(mean) * (2 - power)) * shape;
}

// The level of the place that a quantile takes once the row's are sorted.
template <class D, class Score>
HB_INLINE D sorted_level(const Loss& loss, int output, Score score) {
  const D own = score(output);
  D place{};
  for (int k = 0; k < loss.outputs; ++k) {
    place = (k < output ? score(k) <= own : score(k) < own) ? place + 1.0 : place;
  }
  D level = splat<D>(loss.levels[0]);
  for (int k = 1; k < loss.outputs; ++k) {
    level = place == static_cast<double>(k) ? splat<D>(loss.levels[k]) : level;
  }
  return level;
}

// The metrics of an output that only the drop-ins offer.
template <class D>
HB_INLINE D drop_in_metric(const Metric& metric, const Loss& loss, int output, D target,
                           D prediction) {
  const D size = magnitude(prediction - target);
  const double parameter = metric.parameter;
  switch (metric.kind) {
    case MetricKind::kSquaredLogError: {
      const D distance = logarithm(clamped((prediction + 1.0) / (target + 1.0), 1e-300, 1e300));
      return distance * distance;
    }
    case MetricKind::kPseudoHuber:
      return size * size / (square_root(1.0 + (size / parameter) * (size / parameter)) + 1.0);
    case MetricKind::kFair:
      return parameter *
             (size - parameter * logarithm(lesser(1.0 + size / parameter, splat<D>(1e300))));
    case MetricKind::kExpectile: {
      const double level =
          loss.objective == Objective::kExpectile ? loss.levels[output] : parameter;
      return size * size * (prediction > target ? splat<D>(1 - level) : splat<D>(level));
    }
    case MetricKind::kCrossEntropy:
      return kCrossEntropyOffset + target * surprise(prediction, metric.floor) +
             (1.0 - target) * surprise(1.0 - prediction, metric.floor);
    default:
      return prediction > parameter ? 1.0 - target : target;
  }
}

template <class D, class Score>
HB_INLINE D output_metric(const Metric& metric, const Loss& loss, int output, D target,
                          Score score) {
  target = metric.label(target);
  const D raw = score(output) * loss.slope;
  if (metric.kind == MetricKind::kLogLoss) {
    return (greater(raw, D{}) - raw * target) + logarithm(1.0 + exponential(-magnitude(raw)));
  }
  if (metric.kind == MetricKind::kMistakes) return raw > 0.0 ? 1.0 - target : target;
  const D prediction = prediction_of<D>(loss, output, score);
  const D size = magnitude(prediction - target);
  switch (metric.kind) {
    case MetricKind::kSquaredError:
      return (size * metric.factor) * (size * metric.factor);
    case MetricKind::kRelativeError:
      return size / greater(magnitude(target), splat<D>(greater(metric.floor, 0x1p-52)));
    case MetricKind::kPinball: {
      const D level = loss.link == Link::kSorted ? sorted_level<D>(loss, output, score)
                                                 : splat<D>(metric.parameter);
      return size * (prediction > target ? 1.0 - level : level);
    }
    case MetricKind::kHuber: {
      const double delta = metric.parameter > 0 ? metric.parameter : loss.levels[output];
      const D inside = lesser(size, splat<D>(delta));
      return (inside * metric.factor) * ((size - 0.5 * inside) * metric.factor);
    }
    case MetricKind::kDeviance:
      return deviance(target, prediction, metric.parameter, metric.floor);
    case MetricKind::kAbsoluteError:
      return size;
    default:
      return drop_in_metric(metric, loss, output, target, prediction);
  }
}

template <class D, class Score>
HB_INLINE D class_metric(const Metric& metric, const Loss& loss, D target, Score score) {
  if (metric.kind == MetricKind::kMistakes) {
    D top = score(0);
    D best{};
    for (int k = 1; k < loss.outputs; ++k) {
      best = score(k) > top ? splat<D>(k) : best;
      top = greater<D>(score(k), top);
    }
    return best == target ? D{} : splat<D>(1.0);
  }
  D own{};
  for (int k = 0; k < loss.outputs; ++k) own = target == static_cast<double>(k) ? score(k) : own;
  if (metric.kind == MetricKind::kMisses) {
    D place{};
    for (int k = 0; k < loss.outputs; ++k) place = score(k) >= own ? place + 1.0 : place;
    return place > metric.parameter ? splat<D>(1.0) : D{};
  }
  if (metric.kind == MetricKind::kCrossEntropy) {
    return kCrossEntropyOffset + surprise(respond_alone(loss.link, own * loss.slope), metric.floor);
  }
  const SoftmaxNormaliser<D> all = softmax_normaliser<D>(loss.outputs, score);
  return logarithm(all.total) + (all.top - own);
}

// A metric of rows alone: the mean over the outputs. The row is read as by an objective's formula.
template <class D, class Target, class Score>
HB_INLINE D row_metric(const Metric& metric, const Loss& loss, Target target, Score score) {
  if (loss.has_classes()) return class_metric<D>(metric, loss, target(0), score);
  const int first = greater(metric.only_output, 0);
  const int count = metric.only_output < 0 ? loss.outputs : 1;
  D sum{};
  for (int k = first; k < first + count; ++k) {
    sum += output_metric<D>(metric, loss, k, target(loss.target_column(k)), score);
  }
  return count == 1 ? sum : sum / static_cast<double>(count);
}

}  // namespace hornbeam
