#include "train/metric_names.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "train/targets.h"

namespace hornbeam {
namespace {

struct NamedMetric {
  std::string_view name;
  MetricKind kind;
  double parameter = 0;  // Zero where a parameter of the fit gives it.
};

constexpr auto kMetrics = std::to_array<NamedMetric>({
    {"rmse", MetricKind::kSquaredError},
    {"mae", MetricKind::kAbsoluteError},
    {"mape", MetricKind::kRelativeError},
    {"pinball", MetricKind::kPinball},
    {"huber", MetricKind::kHuber},
    {"poisson_deviance", MetricKind::kDeviance, 1},
    {"gamma_deviance", MetricKind::kDeviance, 2},
    {"tweedie_deviance", MetricKind::kDeviance},
    {"log_loss", MetricKind::kLogLoss},
    {"error", MetricKind::kMistakes},
    {"auc", MetricKind::kAuc},
    {"average_precision", MetricKind::kAveragePrecision},
    {"ndcg", MetricKind::kNdcg},
    {"map", MetricKind::kMap},
});

constexpr auto kDropInMetrics = std::to_array<NamedMetric>({
    {"rmsle", MetricKind::kSquaredLogError},
    {"pseudo_huber", MetricKind::kPseudoHuber, 1},
    {"fair", MetricKind::kFair, 1},
    {"expectile", MetricKind::kExpectile, 0.5},
    {"cross_entropy", MetricKind::kCrossEntropy},
    {"error_at", MetricKind::kMistakesAt, 0.5},
    {"misses", MetricKind::kMisses, 1},
    {"precision_area", MetricKind::kPrecisionArea},
    {"precision", MetricKind::kPrecision},
    {"query_auc", MetricKind::kQueryAuc},
    {"query_precision_area", MetricKind::kQueryPrecisionArea},
});

const NamedMetric* find_metric(std::string_view name, const Params& params) {
  const auto* own = std::ranges::find(kMetrics, name, &NamedMetric::name);
  if (own != kMetrics.end()) return own;
  const auto* other = std::ranges::find(kDropInMetrics, name, &NamedMetric::name);
  return params.allows_any_loss && other != kDropInMetrics.end() ? other : nullptr;
}

// The drop-ins may follow a name with settings, as in "fair parameter=2" or "auc[0] rival=2".
void take_settings(std::string_view text, Metric& metric) {
  while (!text.empty()) {
    const std::string_view setting = text.substr(1, text.find(' ', 1) - 1);
    text.remove_prefix(setting.size() + 1);
    const std::string_view key = setting.substr(0, setting.find('=') + 1);
    const char* end = setting.data() + setting.size();
    const auto read = [&](auto& field) {
      return std::from_chars(setting.data() + key.size(), end, field).ec == std::errc();
    };
    metric.is_binary |= setting == "binary";
    if (setting == "binary" || (key == "parameter=" && read(metric.parameter)) ||
        (key == "floor=" && read(metric.floor)) || (key == "rival=" && read(metric.rival))) {
      continue;
    }
    refuse("a metric cannot have the setting \"", setting, '"');
  }
}

Metric parse_name(std::string_view name, const Params& params) {
  const size_t at = name.find_first_of("@[");
  const NamedMetric* row = find_metric(name.substr(0, at), params);
  if (row == nullptr) {
    std::string known;
    for (const NamedMetric& other : kMetrics) known += message('"', other.name, "\", ");
    refuse("eval_metric must be ", known, "or a function; got \"", name, '"');
  }
  Metric metric{.kind = row->kind, .parameter = row->parameter};
  if (metric.kind == MetricKind::kPinball) {
    metric.parameter = params.quantile.empty() ? 0.5 : params.quantile[0];
  }
  if (metric.kind == MetricKind::kDeviance && metric.parameter == 0) {
    metric.parameter = tweedie_power(params);
  }
  if (at == std::string_view::npos) return metric;
  const bool is_cutoff = name[at] == '@';
  int32_t& number = is_cutoff ? metric.cutoff : metric.only_output;
  const char* end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + at + 1, end, number);
  const bool has_outputs =
      params.allows_any_loss ? !metric.is_of_queries() : metric.is_of_rows_alone();
  const bool fits = is_cutoff ? metric.is_of_queries() && !metric.is_of_pairs() && number > 0
                              : has_outputs && number >= 0;
  if (!fits || parsed.ec != std::errc() ||
      std::string_view(parsed.ptr, end) != (is_cutoff ? "" : "]")) {
    refuse("the eval_metric \"", name,
           "\" cannot have that cut-off or target; write them as in \"ndcg@10\" and \"rmse[0]\"");
  }
  return metric;
}

Metric parse_metric(std::string_view text, const Params& params) {
  const std::string_view name = params.allows_any_loss ? text.substr(0, text.find(' ')) : text;
  Metric metric = parse_name(name, params);
  take_settings(text.substr(name.size()), metric);
  return metric;
}

// Whether a device could work it out at all.
bool is_possible(const Metric& metric, const Loss& loss) {
  using enum MetricKind;
  if (std::max(metric.only_output, metric.rival) >= loss.outputs) return false;
  if (metric.is_of_queries()) return loss.outputs == 1;
  if (metric.is_ordered()) return loss.outputs == 1 || metric.only_output >= 0;
  if (metric.kind == kHuber) return metric.parameter > 0 || loss.objective == Objective::kHuber;
  if (metric.kind == kPinball && loss.link == Link::kSorted) return has_levels(loss.objective);
  if (!loss.has_classes()) return metric.kind != kMisses;
  return metric.kind == kMistakes || metric.kind == kMisses ||
         metric.kind == (loss.link == Link::kSoftmax ? kLogLoss : kCrossEntropy);
}

bool suits(const Metric& metric, const Loss& loss) {
  if (metric.only_output >= 0 && (loss.target_columns < 2 || metric.only_output >= loss.outputs))
    return false;
  switch (metric.kind) {
    case MetricKind::kLogLoss:
    case MetricKind::kMistakes:
      return loss.link == Link::kLogit || loss.link == Link::kSoftmax;
    case MetricKind::kAuc:
    case MetricKind::kAveragePrecision:
      return loss.outputs == 1;
    case MetricKind::kNdcg:
    case MetricKind::kMap:
      return is_ranking(loss.objective);
    case MetricKind::kHuber:
      return loss.objective == Objective::kHuber;
    default:
      return loss.link != Link::kSoftmax;
  }
}

void number_orderings(std::span<Metric> metrics) {
  int32_t count = 0;
  for (Metric& metric : metrics) {
    if (!metric.is_ordered()) continue;
    const auto alike = std::ranges::find_if(metrics, [&](const Metric& other) {
      return other.ordering >= 0 && other.only_output == metric.only_output &&
             other.rival == metric.rival && other.is_binary == metric.is_binary;
    });
    metric.ordering = alike == metrics.end() ? count++ : alike->ordering;
  }
}

}  // namespace

Names metric_names(const Loss& loss, const Params& params) {
  return params.eval_metric.empty() ? Names{facts_of(loss.objective).metric} : params.eval_metric;
}

std::vector<Metric> check_metrics(const Loss& loss, const Params& params) {
  const Names names = metric_names(loss, params);
  std::vector<Metric> metrics;
  for (const std::string& name : names) {
    const Metric& metric = metrics.emplace_back(parse_metric(name, params));
    if (!(params.allows_any_loss ? is_possible(metric, loss) : suits(metric, loss))) {
      refuse("the eval_metric \"", name, "\" does not suit the objective \"",
             facts_of(loss.objective).name, "\" with ", loss.outputs, " output(s)");
    }
    if (std::ranges::count(names, name) > 1) refuse("eval_metric has \"", name, "\" twice");
  }
  number_orderings(metrics);
  return metrics;
}

}  // namespace hornbeam
