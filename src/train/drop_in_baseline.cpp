#include "train/drop_in_baseline.h"

#include <numeric>

#include "base/error.h"
#include "math/leaf_quantile.h"
#include "train/averages.h"

namespace hornbeam {
namespace {

constexpr double kLeastShare = 1e-6;
constexpr double kLeastHessian = 1e-6;

void add_label_weights(Baseline& baseline, const LabelledTable& set, const Params& params) {
  const Loss& loss = baseline.loss;
  baseline.levels.resize(loss.outputs);
  for (int32_t output = 0; output < loss.outputs; ++output) {
    const auto ones = static_cast<double>(std::ranges::count(
        set.target_column(loss.target_column(output)), loss.has_classes() ? output : 1));
    const double others = static_cast<double>(set.table.rows) - ones;
    const bool balances = params.balances_labels && ones > 0 && others > 0;
    baseline.levels.push_back(balances ? std::max(ones / others, 1.0) : 1);
    baseline.levels.push_back((balances ? std::max(others / ones, 1.0) : 1) *
                              params.positive_weight);
  }
}

double inverse_softplus(double value) {
  value = std::max(value, kLeastGap);
  return value + logarithm(1 - exponential(-value));
}

// The scores that give these predictions, or come close where none does.
Numbers through_link(Link link, Numbers values) {
  if (link == Link::kStacked) {
    for (size_t k = 1; k < values.size(); ++k) values[k] = std::max(values[k], values[k - 1]);
    for (size_t k = values.size() - 1; k > 0; --k) {
      values[k] = inverse_softplus(values[k] - values[k - 1] - kLeastGap);
    }
  }
  for (double& value : values) {
    if (link == Link::kLogit) {
      const double share = std::clamp(value, kLeastShare, 1 - kLeastShare);
      value = logarithm(share / (1 - share));
    }
    if (link == Link::kLog) value = logarithm(std::max(value, 1e-300));
    if (link == Link::kSoftmax) value = logarithm(value + kLeastShare);
    if (link == Link::kSoftplus) value = inverse_softplus(value);
  }
  if (link == Link::kSoftmax) {
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    for (double& value : values) value -= sum / static_cast<double>(values.size());
  }
  return values;
}

Numbers for_each_output(const Numbers& given, int32_t outputs) {
  if (given.size() == 1) return Numbers(outputs, given[0]);
  if (std::ssize(given) != outputs) {
    refuse("there are ", given.size(), " starting scores for ", outputs, " output(s)");
  }
  return given;
}

// The rules by which constant predictions come from the training set.
class Rules {
 public:
  Rules(const Baseline& baseline, const LabelledTable& set, const Weights& weights,
        Workers& workers)
      : loss_(baseline.loss),
        units_(baseline.units),
        set_(set),
        weights_(weights),
        workers_(workers) {
    loss_.levels = baseline.levels.data();
  }

  Numbers predictions(const std::string& rule) const {
    if (rule == "mean") return means();
    if (rule == "ranked_quantile") return quantiles(true);
    if (rule == "step_from_mean") return after_newton_step(means());
    if (rule != "step_from_zero") refuse("the intercept_rule \"", rule, "\" is unknown");
    Numbers scores = after_newton_step(Numbers(loss_.outputs));
    for (double& score : scores) score = respond_alone(loss_.link, score);
    return scores;
  }

  // Without weights, a ranked quantile is at the level's share of one more than the rows.
  Numbers quantiles(bool is_ranked) const {
    Numbers found;
    for (int32_t output = 0; output < loss_.outputs; ++output) {
      const auto targets = targets_of(output);
      RowVector<Weighed> items;
      for (int64_t row = 0; row < set_.table.rows; ++row) {
        const int64_t weight = quantile_weight(loss_, weights_[row], targets[row], TreeScale{});
        if (weight > 0) items.push_back({targets[row] + 0.0, weight});
      }
      const int64_t total = weight_of(items);
      const double level = loss_.levels[output];
      const double place = level * static_cast<double>(set_.table.rows + 1) - 1;
      if (!is_ranked) {
        found.push_back(interpolate(items, leaf_interpolation(total, loss_, output, {})));
      } else if (!loss_.has_weights) {
        found.push_back(interpolate(items, Interpolation::at_place(total, 0x1p32, place)));
      } else {
        found.push_back(weighted_quantile(items, level, {}));
      }
    }
    return found;
  }

 private:
  static double interpolate(const RowVector<Weighed>& items, const Interpolation& quantile) {
    RowVector<Weighed> spare = items;
    Neighbourhood near{value_reaching(spare, quantile.goal(), {}), -kMaxTarget};
    for (const Weighed& item : items) {
      if (item.value == near.value && near.first_weight == 0) near.first_weight = item.weight;
      if (item.value >= near.value) continue;
      near.below += item.weight;
      near.previous = std::max(near.previous, item.value);
    }
    return quantile.value(near);
  }

  std::span<const double> targets_of(int32_t output) const {
    return set_.target_column(loss_.target_column(output));
  }

  Numbers means() const {
    if (loss_.has_classes()) return class_shares(set_.targets, weights_, loss_.outputs, workers_);
    Numbers found;
    for (int32_t output = 0; output < loss_.outputs; ++output) {
      found.push_back(weighted_mean(targets_of(output), weights_, workers_));
    }
    return found;
  }

  Numbers after_newton_step(Numbers scores) const {
    const int64_t rows = set_.table.rows;
    Loss loss = loss_;
    loss.link = Link::kIdentity;  // So that each expectile takes a step of its own.
    std::vector<int64_t> spread_sums(loss.outputs);
    for (int32_t k = 0; k < loss.outputs && loss.follows_spread(); ++k) {
      for (int64_t row = 0; row < rows; ++row) {
        spread_sums[k] += spread_quanta(loss, targets_of(k)[row], scores[k], weights_[row]);
      }
    }
    loss.spread_sums = spread_sums.data();
    const std::vector<GradientPair> pairs = derivatives(loss, scores);
    for (int32_t k = 0; k < loss.outputs; ++k) {
      const auto sum = [&](float GradientPair::*field) {
        const auto value = [&](int64_t row) { return double{pairs[k * rows + row].*field}; };
        return weighted_mean(rows, weights_, workers_, value) * weights_.total * units_.hessian;
      };
      scores[k] -= sum(&GradientPair::gradient) * units_.step /
                   std::max(sum(&GradientPair::hessian), kLeastHessian);
    }
    return scores;
  }

  // By output, then by row.
  std::vector<GradientPair> derivatives(const Loss& loss, const Numbers& scores) const {
    const int64_t rows = set_.table.rows;
    std::vector<GradientPair> pairs(rows * loss.outputs);
    with_formula(loss.objective, [&]<class Formula>(Formula /*formula*/) {
      if constexpr (!std::is_same_v<Formula, Supplied>) {
        workers_.run_ranges(rows, 1 << 14, [&](int64_t begin, int64_t end, int) {
          for (int64_t row = begin; row < end; ++row) {
            Formula::template derivatives<double>(
                loss, [&](int column) { return set_.targets[column * rows + row]; },
                [&](int output) { return scores[output]; },
                [&](int output, auto own) {
                  pairs[output * rows + row] = {own.gradient, own.hessian};
                });
          }
        });
      }
    });
    return pairs;
  }

  Loss loss_;
  const Units& units_;
  const LabelledTable& set_;
  const Weights& weights_;
  Workers& workers_;
};

}  // namespace

void complete_loss(Baseline& baseline, const LabelledTable& set, const Weights& weights,
                   const Params& params) {
  Loss& loss = baseline.loss;
  loss.slope = params.sigmoid_slope;
  loss.total_weight = weights.total;
  loss.unit_weight = 1 / weights.unit;
  loss.has_weights = !weights.normalised.empty();
  loss.interpolates = params.interpolates_quantiles && loss.has_quantile_leaves();
  loss.divides_by_distance = params.divides_by_distance;
  loss.damps_queries = params.damps_queries;
  loss.shares_out_pairs = params.shares_out_pairs;
  if (params.allows_any_loss) {
    loss.most_strength = static_cast<float>(0x1p42 / static_cast<double>(set.table.rows));
  }
  loss.weighs_labels = params.positive_weight != 1 || params.balances_labels;
  if (loss.weighs_labels) add_label_weights(baseline, set, params);
  if (params.linear_gains) {
    loss.first_gain = kLinearGains;
  } else if (const Numbers& gains = params.relevance_gains; !gains.empty()) {
    baseline.levels.resize(std::max<size_t>(baseline.levels.size(), 1));
    loss.first_gain = static_cast<int32_t>(baseline.levels.size());
    baseline.levels.insert(baseline.levels.end(), gains.begin(), gains.end());
  }
}

bool move_intercepts(Baseline& baseline, const LabelledTable& set, const Weights& weights,
                     const Params& params, Workers& workers) {
  const Loss& loss = baseline.loss;
  const Rules rules(baseline, set, weights, workers);
  Numbers& intercepts = baseline.intercepts;
  if (!params.intercepts.empty()) {
    intercepts = for_each_output(params.intercepts, loss.outputs);
  } else if (!params.starting_predictions.empty()) {
    intercepts =
        through_link(loss.link, for_each_output(params.starting_predictions, loss.outputs));
  } else if (params.intercept_rule != "auto") {
    intercepts = through_link(loss.link, rules.predictions(params.intercept_rule));
  } else if (loss.interpolates) {
    intercepts = rules.quantiles(false);
  } else {
    for (double& intercept : intercepts) intercept /= loss.slope;
    return loss.slope != 1;
  }
  return true;
}

bool names_intercepts(const Params& params) {
  return !params.intercepts.empty() || !params.starting_predictions.empty() ||
         params.intercept_rule != "auto";
}

}  // namespace hornbeam
