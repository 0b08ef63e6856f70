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
  void add(const ExactSum& other) { quanta_ += other.quanta_; }
  double divided_by(double divisor) const {
    return static_cast<double>(quanta_) * 0x1p-61 / divisor * unit_;
  }
  double value() const { return divided_by(1); }

 private:
  double unit_;
  double inverse_;
  __extension__ __int128 quanta_ = 0;
};

constexpr int64_t kRowsPerTask = 1 << 16;

// Each run of rows is folded into its own copy of `start` by visit(result, row).
template <class T, class Visit>
std::vector<T> fold_rows(size_t rows, const T& start, Workers& workers, Visit visit) {
  const auto count = static_cast<int64_t>(rows);
  std::vector<T> parts(divide_up(count, kRowsPerTask), start);
  workers.run_ranges(count, kRowsPerTask, [&](int64_t begin, int64_t end, int) {
    T part = start;
    for (int64_t row = begin; row < end; ++row) visit(part, row);
    parts[begin / kRowsPerTask] = std::move(part);
  });
  return parts;
}

template <class Size>
double largest_of(size_t rows, Workers& workers, Size size) {
  return std::ranges::max(fold_rows(
      rows, 0.0, workers, [&](double& most, int64_t row) { most = std::max(most, size(row)); }));
}

template <class Term>
ExactSum sum_of(size_t rows, double unit, Workers& workers, Term term) {
  ExactSum sum(unit);
  const auto add = [&](ExactSum& part, int64_t row) { part.add(term(row)); };
  for (const ExactSum& part : fold_rows(rows, sum, workers, add)) sum.add(part);
  return sum;
}

template <class Holds>
void require_all(std::span<const double> values, const std::string& rule, Workers& workers,
                 Holds holds) {
  const auto note = [&](int64_t& first, int64_t row) {
    if (!holds(values[row]) && first < 0) first = row;
  };
  for (const int64_t row : fold_rows(values.size(), int64_t{-1}, workers, note)) {
    if (row >= 0) refuse(rule, "; row ", row, " has ", values[row]);
  }
}

double weight_of(const Weights& weights, int64_t row) {
  return weights.normalised.empty() ? 1.0 : weights.normalised[row];
}

void check_targets(std::span<const double> targets, Objective objective, int32_t outputs,
                   const std::string& name, Workers& workers) {
  const auto require = [&](auto holds, const std::string& what) {
    require_all(targets, message("the targets of ", name, " must be ", what), workers, holds);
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

void check_weights(std::span<const double> weights, int64_t rows, const std::string& name,
                   Workers& workers) {
  if (weights.empty()) return;
  if (std::ssize(weights) != rows) {
    refuse(name, " has ", rows, " rows but ", weights.size(), " sample weights");
  }
  require_all(weights, message("the sample weights of ", name, " must be finite and not negative"),
              workers, [](double weight) { return weight >= 0 && std::isfinite(weight); });
  if (std::ranges::all_of(weights, [](double weight) { return weight == 0; })) {
    refuse("the sample weights of ", name, " are all zero");
  }
}

double weighted_mean(std::span<const double> targets, const Weights& weights, Workers& workers) {
  const auto term = [&](int64_t row) { return targets[row] * weight_of(weights, row); };
  const double largest =
      largest_of(targets.size(), workers, [&](int64_t row) { return std::abs(term(row)); });
  return sum_of(targets.size(), unit_above(largest), workers, term).divided_by(weights.total);
}

// A class with no weight still gets a finite score.
double log_share(double share) { return logarithm(std::max(share, 1e-15)); }

}  // namespace

void check_sets(std::span<const LabelledTable> sets, Objective objective, int32_t outputs,
                Workers& workers) {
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
    check_targets(sets[index].targets, objective, outputs, name, workers);
    check_weights(sets[index].weights, table.rows, name, workers);
  }
}

Weights normalise_weights(const LabelledTable& set, Workers& workers) {
  // Positive weights stay positive, and large enough for ExactSum.
  constexpr float kLightest = 0x1p-60F;
  Weights weights;
  weights.total = static_cast<double>(set.table.rows);
  if (std::ranges::all_of(set.weights, [](double weight) { return weight == 1; })) return weights;
  const size_t rows = set.weights.size();
  weights.unit =
      unit_above(largest_of(rows, workers, [&](int64_t row) { return set.weights[row]; }));
  weights.normalised = Buffer<float>(set.table.rows);
  const double inverse = 1 / weights.unit;
  const auto normalise = [&](int64_t row) {
    const double weight = set.weights[row];
    return weights.normalised[row] =
               weight > 0 ? std::clamp(static_cast<float>(weight * inverse), kLightest, 1.0F)
                          : 0.0F;
  };
  weights.total = sum_of(rows, 1, workers, normalise).value();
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
                                    std::span<const double> targets, const Weights& weights,
                                    Workers& workers) {
  if (objective != Objective::kSoftmax) {
    const double mean = weighted_mean(targets, weights, workers);
    return {objective == Objective::kLogistic ? log_share(mean) - log_share(1 - mean) : mean};
  }
  const auto add = [&](std::vector<ExactSum>& classes, int64_t row) {
    classes[static_cast<size_t>(targets[row])].add(weight_of(weights, row));
  };
  const auto parts = fold_rows(targets.size(), std::vector<ExactSum>(outputs), workers, add);
  std::vector<double> intercepts;
  for (int32_t output = 0; output < outputs; ++output) {
    ExactSum sum;
    for (const auto& classes : parts) sum.add(classes[output]);
    intercepts.push_back(log_share(sum.divided_by(weights.total)));
  }
  return intercepts;
}

double step_unit(Objective objective, std::span<const double> targets, const Weights& weights,
                 double intercept, Workers& workers) {
  if (objective != Objective::kSquaredError) return 1;
  return unit_above(largest_of(targets.size(), workers, [&](int64_t row) {
    return weight_of(weights, row) > 0 ? std::abs(targets[row] - intercept) : 0;
  }));
}

}  // namespace hornbeam
