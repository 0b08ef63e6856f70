#include "train/targets.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "train/units.h"

namespace hornbeam {
namespace {

// Adds values that are at most `unit` in size, as integers, so that their order does not matter.
class ExactSum {
 public:
  explicit ExactSum(double unit = 1) : unit_(unit), inverse_(1 / unit) {}

  void add(double value) { quanta_ += static_cast<int64_t>(value * inverse_ * 0x1p61); }
  double divided_by(double divisor) const {
    return static_cast<double>(quanta_) * 0x1p-61 / divisor * unit_;
  }
  double value() const { return divided_by(1); }

 private:
  double unit_;
  double inverse_;
  __extension__ __int128 quanta_ = 0;
};

double weight_of(const Weights& weights, size_t row) {
  return weights.normalised.empty() ? 1.0 : weights.normalised[static_cast<int64_t>(row)];
}

void check_targets(std::span<const double> targets, Objective objective, int32_t outputs,
                   const std::string& name) {
  const auto require = [&](auto holds, const std::string& what) {
    const auto bad = std::ranges::find_if_not(targets, holds);
    if (bad == targets.end()) return;
    refuse("the targets of ", name, " must be ", what, "; row ", bad - targets.begin(), " has ",
           *bad);
  };
  switch (objective) {
    case Objective::kSquaredError:
      return require([](double target) { return std::abs(target) <= kMaxTarget; },
                     message("finite, not NaN, and at most ", kMaxTarget, " in size"));
    case Objective::kLogistic:
      return require([](double target) { return target >= 0 && target <= 1; }, "between 0 and 1");
    case Objective::kSoftmax:
      return require(
          [&](double target) {
            return target >= 0 && target < outputs && target == static_cast<int32_t>(target);
          },
          message("class numbers below ", outputs));
  }
}

void check_weights(std::span<const double> weights, int64_t rows, const std::string& name) {
  if (weights.empty()) return;
  if (std::ssize(weights) != rows) {
    refuse(name, " has ", rows, " rows but ", weights.size(), " sample weights");
  }
  const auto bad = std::ranges::find_if_not(
      weights, [](double weight) { return weight >= 0 && std::isfinite(weight); });
  if (bad != weights.end()) {
    refuse("the sample weights of ", name, " must be finite and not negative; row ",
           bad - weights.begin(), " has ", *bad);
  }
  if (std::ranges::max(weights) == 0) refuse("the sample weights of ", name, " are all zero");
}

double weighted_mean(std::span<const double> targets, const Weights& weights) {
  double largest = 0;
  for (size_t row = 0; row < targets.size(); ++row) {
    largest = std::max(largest, std::abs(targets[row]) * weight_of(weights, row));
  }
  ExactSum sum(unit_above(largest));
  for (size_t row = 0; row < targets.size(); ++row) sum.add(targets[row] * weight_of(weights, row));
  return sum.divided_by(weights.total);
}

// A class with no weight still gets a finite score.
double log_share(double share) { return logarithm(std::max(share, 1e-15)); }

}  // namespace

void check_sets(std::span<const LabelledTable> sets, Objective objective, int32_t outputs) {
  if (sets.empty()) refuse("there is no training set");
  if (outputs > kMaxClasses) refuse("there are ", outputs, " classes; the limit is ", kMaxClasses);
  if (objective == Objective::kSoftmax ? outputs < 2 : outputs != 1) {
    refuse("the objective cannot have ", outputs, " outputs");
  }
  for (size_t index = 0; index < sets.size(); ++index) {
    const std::string name =
        index == 0 ? "the training set" : message("evaluation set ", index - 1);
    const Table& table = sets[index].table;
    if (table.rows == 0) refuse(name, " has no rows");
    if (table.columns.empty()) {
      // scikit-learn's estimator checks look for this wording.
      refuse(name, " has 0 feature(s) (shape=(", table.rows,
             ", 0)) while a minimum of 1 is required.");
    }
    if (table.rows > kMaxRows) refuse(name, " has ", table.rows, " rows; the limit is ", kMaxRows);
    if (std::ssize(table.columns) > kMaxFeatures) {
      refuse(name, " has ", table.columns.size(), " features; the limit is ", kMaxFeatures);
    }
    if (table.features() != sets[0].table.features()) {
      refuse(name, " has ", table.features(), " features but the training set has ",
             sets[0].table.features());
    }
    if (std::ssize(sets[index].targets) != table.rows) {
      refuse(name, " has ", table.rows, " rows but ", sets[index].targets.size(), " targets");
    }
    check_targets(sets[index].targets, objective, outputs, name);
    check_weights(sets[index].weights, table.rows, name);
  }
}

Weights normalise_weights(const LabelledTable& set) {
  // Positive weights stay positive, and large enough for ExactSum.
  constexpr float kLightest = 0x1p-60F;
  Weights weights;
  weights.total = static_cast<double>(set.table.rows);
  if (std::ranges::all_of(set.weights, [](double weight) { return weight == 1; })) return weights;
  weights.unit = unit_above(std::ranges::max(set.weights));
  weights.normalised = Buffer<float>(set.table.rows);
  const double inverse = 1 / weights.unit;
  ExactSum total;
  for (int64_t row = 0; row < set.table.rows; ++row) {
    const double weight = set.weights[row];
    weights.normalised[row] =
        weight > 0 ? std::clamp(static_cast<float>(weight * inverse), kLightest, 1.0F) : 0.0F;
    total.add(weights.normalised[row]);
  }
  weights.total = total.value();
  return weights;
}

double light_weight(std::span<const double> weights) {
  if (weights.empty()) return 1;
  std::vector<double> positive;
  std::ranges::copy_if(weights, std::back_inserter(positive), [](double w) { return w > 0; });
  const auto light = positive.begin() + std::ssize(positive) / 20;
  std::nth_element(positive.begin(), light, positive.end());
  return *light;
}

std::vector<double> best_intercepts(Objective objective, int32_t outputs,
                                    std::span<const double> targets, const Weights& weights) {
  if (objective != Objective::kSoftmax) {
    const double mean = weighted_mean(targets, weights);
    return {objective == Objective::kLogistic ? log_share(mean) - log_share(1 - mean) : mean};
  }
  std::vector<ExactSum> classes(outputs);
  for (size_t row = 0; row < targets.size(); ++row) {
    classes[static_cast<size_t>(targets[row])].add(weight_of(weights, row));
  }
  std::vector<double> intercepts;
  for (const ExactSum& sum : classes)
    intercepts.push_back(log_share(sum.divided_by(weights.total)));
  return intercepts;
}

double step_unit(Objective objective, std::span<const double> targets, const Weights& weights,
                 double intercept) {
  if (objective != Objective::kSquaredError) return 1;
  double largest = 0;
  for (size_t row = 0; row < targets.size(); ++row) {
    if (weight_of(weights, row) > 0)
      largest = std::max(largest, std::abs(targets[row] - intercept));
  }
  return unit_above(largest);
}

}  // namespace hornbeam
