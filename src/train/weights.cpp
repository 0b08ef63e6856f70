#include "train/weights.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "base/selection.h"
#include "train/row_sums.h"
#include "train/units.h"

namespace hornbeam {

Weights normalise_weights(const LabelledTable& set, Workers& workers) {
  // Positive weights stay positive, and large enough for ExactSum.
  constexpr float kLightest = 0x1p-60F;
  Weights weights;
  const Cluster& cluster = workers.cluster();
  weights.total = static_cast<double>(cluster.sum(set.table.rows));
  const auto is_uneven = [](double weight) { return weight != 1; };
  if (!cluster.any(std::ranges::any_of(set.weights, is_uneven))) return weights;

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

// Positive numbers are in the order of their bits.
double light_weight(std::span<const double> weights, Workers& workers) {
  const Cluster& cluster = workers.cluster();
  int64_t positive = 0;
  count_rows(weights.size(), {&positive, 1}, workers,
             [&](int64_t* count, int64_t row) { *count += weights[row] > 0 ? 1 : 0; });
  positive = cluster.sum(positive);
  if (positive == 0) return 1;
  const auto rank = [&](size_t, uint64_t) { return positive / 20 + 1; };
  const auto count = [&](std::span<const uint64_t> keys, int shift, std::span<int64_t> digits) {
    count_rows(weights.size(), digits, workers, [=, found = keys[0]](int64_t* own, int64_t row) {
      const auto key = std::bit_cast<uint64_t>(weights[row]);
      own[digit_at(key, shift)] += weights[row] > 0 && agree_above(key, found, shift) ? 1 : 0;
    });
  };
  return std::bit_cast<double>(select_keys(1, 64, cluster, rank, count)[0]);
}

std::vector<double> class_shares(std::span<const double> targets, const Weights& weights,
                                 int32_t classes, Workers& workers) {
  const auto add = [&](std::vector<ExactSum>& sums, int64_t row) {
    if (classes > 2) return sums[static_cast<size_t>(targets[row])].add(weights[row]);
    sums[0].add((1 - targets[row]) * weights[row]);
    sums[1].add(targets[row] * weights[row]);
  };
  std::vector<ExactSum> totals(classes);
  for (const auto& sums : fold_rows(targets.size(), totals, workers, add)) {
    for (int32_t label = 0; label < classes; ++label) totals[label].add(sums[label]);
  }
  add_over(workers.cluster(), totals);
  std::vector<double> shares;
  shares.reserve(classes);
  for (const ExactSum& total : totals) shares.push_back(total.divided_by(weights.total));
  return shares;
}

RowVector<double> weigh_classes(const LabelledTable& set, const Goal& goal,
                                const ClassWeights& class_weights, Workers& workers) {
  const auto fraction = [&](int64_t row) {
    return std::abs(set.targets[row] - static_cast<int32_t>(set.targets[row]));
  };
  if (goal.task != Task::kClassification || set.target_columns > 1 ||
      largest_of(set.table.rows, workers, fraction) > 0) {
    refuse("class_weight needs one class for each row; use sample_weight instead");
  }
  std::vector<double> factors = class_weights.by_class;
  if (class_weights.balanced) {
    factors = class_shares(set.targets, normalise_weights(set, workers), goal.classes, workers);
    for (double& factor : factors) factor = factor > 0 ? 1 / (factor * goal.classes) : 0;
  }
  if (std::ssize(factors) != goal.classes) {
    refuse("class_weight has ", factors.size(), " weights, but there are ", goal.classes,
           " classes");
  }
  RowVector<double> weights = make_zeros<double>(set.table.rows, workers);
  visit_rows(weights.size(), workers, [&](int64_t row) {
    weights[row] = set.weight(row) * factors[static_cast<size_t>(set.targets[row])];
  });
  return weights;
}

}  // namespace hornbeam
