#include "train/targets.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "train/averages.h"
#include "train/checks.h"
#include "train/drop_in_baseline.h"

namespace hornbeam {
namespace {

constexpr int64_t kAutoRankingDepth = 32;
// Far from a rare class's rate the hessian is almost zero, and a Newton step would overshoot, back
// and forth for ever. Steps of these sizes converge at any learning rate up to one.
constexpr double kSafeLogOdds = 2;
constexpr double kSafeLogMean = 1;

// A class with no weight still gets a finite score.
double log_share(double share) { return logarithm(std::max(share, 1e-15)); }

double log_odds(double share) { return log_share(share) - log_share(1 - share); }

double level_of(const Loss& loss, const Params& params, int32_t output) {
  if (!has_levels(loss.objective) || params.quantile.empty()) return 0.5;
  return params.quantile[output % params.quantile.size()];
}

void start_at_means(Baseline& baseline, const LabelledTable& set, const Weights& weights,
                    const Params& params, Workers& workers) {
  const Loss& loss = baseline.loss;
  const bool is_logistic = facts_of(loss.objective).link == Link::kLogit;
  for (int32_t output = 0; output < loss.outputs; ++output) {
    const double mean =
        weighted_mean(set.target_column(loss.target_column(output)), weights, workers);
    baseline.intercepts.push_back(is_logistic ? log_odds(mean) : mean);
    baseline.levels.push_back(has_trait(loss.objective, trait::kDelta)
                                  ? params.huber_delta.value_or(1)
                                  : level_of(loss, params, output));
  }
  if (is_logistic) baseline.units.safe_leaf = kSafeLogOdds;
}

void start_at_quantiles(Baseline& baseline, const LabelledTable& set, const Weights& weights,
                        const Params& params, const Cluster& cluster) {
  double far_hessian = 1;
  for (int32_t output = 0; output < baseline.loss.outputs; ++output) {
    const auto targets = set.target_column(baseline.loss.target_column(output));
    auto items = weigh(set.table.rows, weights, [&](int64_t row) { return targets[row]; });
    const double level = level_of(baseline.loss, params, output);
    const double centre = weighted_quantile(items, level, cluster);
    baseline.intercepts.push_back(centre);
    baseline.levels.push_back(level);
    if (!has_trait(baseline.loss.objective, trait::kDelta)) continue;
    std::erase_if(items, [&](const Weighed& item) { return item.value == centre; });
    for (Weighed& item : items) item.value = std::abs(item.value - centre);
    const auto distance = [&](double share) {
      return cluster.any(!items.empty()) ? weighted_quantile(items, share, cluster) : 1;
    };
    baseline.levels.back() =
        params.huber_delta.word == kNumber ? params.huber_delta.number : distance(0.5);
    far_hessian = std::min(far_hessian, baseline.levels.back() / distance(0.9));
  }
  // Or the default penalty would outweigh all the rows that are many deltas away.
  baseline.units.light_weight *= std::max(far_hessian, 0x1p-60);
}

double largest_residual(const Baseline& baseline, const LabelledTable& set, const Weights& weights,
                        Workers& workers) {
  double largest = 0;
  for (int32_t output = 0; output < baseline.loss.outputs; ++output) {
    const auto targets = set.target_column(baseline.loss.target_column(output));
    const auto size = [&](int64_t row) {
      const double start = set.margins.empty() ? baseline.intercepts[output]
                                               : set.margins[output * set.table.rows + row];
      return weights[row] > 0 ? std::abs(targets[row] - start) : 0;
    };
    largest = std::max(largest, largest_of(targets.size(), workers, size));
  }
  return largest;
}

void normalise_residuals(Baseline& baseline, const LabelledTable& set, const Weights& weights,
                         Workers& workers) {
  const Objective objective = baseline.loss.objective;
  if (!has_trait(objective, trait::kResiduals)) return;
  double largest = largest_residual(baseline, set, weights, workers);
  if (has_trait(objective, trait::kDelta)) {
    largest = std::min(largest,
                       std::ranges::max(std::span(baseline.levels).first(baseline.loss.outputs)));
  }
  baseline.units.step = unit_above(largest);
  baseline.loss.factor = 1 / baseline.units.step;
}

// Default penalties are measured against the mean of the positive targets, which is about one for
// rare counts, and otherwise follows the targets' scale.
void start_at_log_means(Baseline& baseline, const LabelledTable& set, const Weights& weights,
                        const Params& params, Workers& workers) {
  Loss& loss = baseline.loss;
  double typical = std::numeric_limits<double>::max();
  for (int32_t output = 0; output < loss.outputs; ++output) {
    const auto targets = set.target_column(output);
    const double mean = weighted_mean(targets, weights, workers);
    if (!(mean >= std::numeric_limits<double>::min())) {
      if (params.allows_any_loss) {
        baseline.intercepts.push_back(log_share(0));
        typical = std::min(typical, 1.0);
        continue;
      }
      refuse("the objective \"", facts_of(loss.objective).name, "\" needs a positive target");
    }
    baseline.intercepts.push_back(logarithm(mean));
    const auto is_positive = [&](int64_t row) { return targets[row] > 0 ? 1.0 : 0.0; };
    typical =
        std::min(typical, mean / weighted_mean(targets.size(), weights, workers, is_positive));
  }
  loss.power = loss.objective == Objective::kPoisson ? 1
               : loss.objective == Objective::kGamma ? 2
                                                     : static_cast<float>(tweedie_power(params));
  if (loss.power == 2)
    check_targets(set, 0, Targets::kPositive, 0, facts_of(loss.objective).name, workers);
  loss.factor = 1 / unit_above(typical);
  loss.log_factor = logarithm(loss.factor);
  const double exponent = 2.0 - loss.power;
  baseline.units.hessian *=
      exponent == 1 ? 1 / loss.factor : exponential(-loss.log_factor * exponent);
  baseline.units.light_weight *= exponential(logarithm(typical) * exponent);
  baseline.units.safe_leaf = kSafeLogMean;
}

}  // namespace

double tweedie_power(const Params& params) { return params.tweedie_power.value_or(1.5); }

Baseline find_baseline(const Loss& loss, const LabelledTable& set, const Weights& weights,
                       const Params& params, Workers& workers) {
  Baseline baseline{
      loss, {}, {}, {.hessian = weights.unit, .light_weight = light_weight(set.weights, workers)}};
  Units& units = baseline.units;
  if (is_ranking(loss.objective)) {
    baseline.loss.ranking_depth =
        static_cast<int32_t>(params.ranking_depth.value_or(kAutoRankingDepth));
    baseline.intercepts = {0};
    units.safe_leaf = kSafeLogOdds;
  } else if (facts_of(loss.objective).link == Link::kLog) {
    start_at_log_means(baseline, set, weights, params, workers);
  } else if (loss.has_classes()) {
    baseline.intercepts = class_shares(set.targets, weights, loss.outputs, workers);
    for (double& own : baseline.intercepts) {
      own = loss.objective == Objective::kSoftmax ? log_share(own) : log_odds(own);
    }
    units.safe_leaf = kSafeLogOdds;
  } else if (has_trait(loss.objective, trait::kFromQuantile)) {
    start_at_quantiles(baseline, set, weights, params, workers.cluster());
    units.quantile_leaves = loss.has_quantile_leaves() && !params.interpolates_quantiles;
  } else {
    start_at_means(baseline, set, weights, params, workers);
  }
  complete_loss(baseline, set, weights, params);
  normalise_residuals(baseline, set, weights, workers);
  if (move_intercepts(baseline, set, weights, params, workers)) {
    normalise_residuals(baseline, set, weights, workers);
  }
  // Formulas leave these factors out of the derivatives: a slope once and twice.
  units.hessian *= params.hessian_factor * params.sigmoid_slope * params.sigmoid_slope;
  units.step /= params.hessian_factor * params.sigmoid_slope;
  return baseline;
}

}  // namespace hornbeam
