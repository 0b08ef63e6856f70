#include "train/evaluation.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "train/checks.h"
#include "train/metric_names.h"
#include "train/row_sums.h"
#include "train/units.h"

namespace hornbeam {
namespace {

// Those that the objective's check has not settled.
std::optional<Targets> needed_targets(const Metric& metric, const Loss& loss,
                                      const Params& params) {
  if (loss.has_classes() || metric.is_binary) return {};
  switch (metric.kind) {
    case MetricKind::kDeviance:
      return metric.parameter == 2 ? Targets::kPositive : Targets::kAmount;
    case MetricKind::kSquaredLogError:
      return Targets::kAboveMinusOne;
    case MetricKind::kNdcg:
      return relevance_targets(params);
    case MetricKind::kLogLoss:
    case MetricKind::kMistakes:
      if (!params.allows_any_loss) return {};
      [[fallthrough]];
    case MetricKind::kCrossEntropy:
    case MetricKind::kMistakesAt:
    case MetricKind::kAuc:
    case MetricKind::kAveragePrecision:
    case MetricKind::kPrecisionArea:
    case MetricKind::kQueryPrecisionArea:
      return Targets::kProbability;
    default:
      return {};
  }
}

// The weight of the rows with a label of one, or zero unless there are both labels.
double positive_weight(const Metric& metric, const Loss& loss, const LabelledTable& set,
                       const Weights& weights, Workers& workers) {
  const auto share = [&](bool of_ones) {
    const auto term = [&](int64_t row) {
      const auto target = [&](int column) { return set.targets[column * set.table.rows + row]; };
      const OrderedLabel label = ordered_label(metric, loss, target, weights[row]);
      return (of_ones ? label.target : 1 - label.target) * label.weight;
    };
    return sum_of(set.table.rows, 1, workers, term).divided_by(weights.total);
  };
  return share(false) == 0 ? 0 : weights.total * share(true);
}

double query_weight(const Metric& metric, size_t index, const Queries& queries,
                    const Cluster& cluster) {
  ExactSum total;
  for (int64_t query = 0; query < queries.count(); ++query) {
    const bool has_value = queries.scales[index * queries.count() + query] != 0;
    total.add(!metric.is_of_pairs() ? queries.weights[query] : has_value ? 1.0F : 0.0F);
  }
  add_over(cluster, {&total, 1});
  return total.value();
}

}  // namespace

Evaluation::Evaluation(const Loss& loss, const Params& params, const LabelledTable& training,
                       Workers& workers)
    : loss_(loss),
      allows_undefined_(params.allows_any_loss),
      metrics_(check_metrics(loss, params)),
      names_(metric_names(loss, params)) {
  const double largest = largest_of(training.targets.size(), workers, [&](int64_t index) {
    return std::abs(training.targets[index]);
  });
  for (Metric& metric : metrics_) metric.factor = 1 / unit_above(largest);
}

void Evaluation::check_set(const LabelledTable& set, const Params& params, Workers& workers) const {
  const size_t number = rows_.size() + 1;
  const auto gains = static_cast<int32_t>(params.relevance_gains.size());
  for (size_t index = 0; index < metrics_.size(); ++index) {
    const std::string_view name =
        std::string_view(names_[index]).substr(0, names_[index].find(' '));
    if (const auto targets = needed_targets(metrics_[index], loss_, params)) {
      check_targets(set, number, *targets, gains, name, workers);
    }
    if (metrics_[index].is_of_queries() && std::ssize(set.queries) < set.table.rows) {
      refuse(name_of_set(number), " has no queries, which \"", name, "\" needs");
    }
  }
}

void Evaluation::add_set(const LabelledTable& set, const Weights& weights, const Queries& queries,
                         Workers& workers) {
  rows_.push_back(workers.cluster().sum(set.table.rows));
  for (size_t index = 0; index < metrics_.size(); ++index) {
    const Metric& metric = metrics_[index];
    divisors_.push_back(
        metric.is_of_queries() ? query_weight(metric, index, queries, workers.cluster())
        : metric.is_ordered()  ? positive_weight(metric, loss_, set, weights, workers)
                               : weights.total);
    if (metric.is_ordered() && divisors_.back() == 0 && !allows_undefined_) {
      refuse(name_of_set(rows_.size()), " has only one class, so \"", names_[index],
             "\" is not defined");
    }
  }
}

double Evaluation::value(size_t set, size_t metric, const RoundResult& round) const {
  const size_t index = set * metrics_.size() + metric;
  const Metric& measured = metrics_[metric];
  if (divisors_[index] == 0) return std::numeric_limits<double>::quiet_NaN();
  const double mean = total_loss(round.losses[index], rows_[set]) / divisors_[index];
  switch (measured.kind) {
    case MetricKind::kSquaredError:
      return std::sqrt(mean) / measured.factor;
    case MetricKind::kSquaredLogError:
      return std::sqrt(mean);
    case MetricKind::kHuber:
      return mean / measured.factor / measured.factor;
    case MetricKind::kCrossEntropy:
      return mean - kCrossEntropyOffset;
    default:
      return mean;
  }
}

}  // namespace hornbeam
