#include "reference/tree_audit.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <queue>

#include "math/random.h"
#include "reference/plain_boosting.h"
#include "train/sampling.h"

namespace hornbeam::reference {
namespace {

struct Totals {
  double gradient = 0;
  double hessian = 0;
  int64_t rows = 0;
  // What float32's relative precision applies to.
  double size = 0;
  double size_of_hessian = 0;

  Totals operator+(const Totals& other) const {
    return {gradient + other.gradient, hessian + other.hessian, rows + other.rows,
            size + other.size, size_of_hessian + other.size_of_hessian};
  }
};

struct Gain {
  double value = 0;
  double tolerance = 0;
};

class TreeAudit {
 public:
  TreeAudit(const testing::Problem& problem, const Cuts& cuts, std::vector<int32_t> features,
            std::vector<Totals> rows, bool wide)
      : params_(problem.params),
        data_(problem.sets[0]),
        cuts_(cuts),
        features_(std::move(features)),
        rows_(std::move(rows)) {
    std::vector<double> weights = data_.weights;
    std::erase(weights, 0.0);
    std::ranges::sort(weights);
    const double light = weights.empty() ? 1 : weights[weights.size() / 20];
    if (params_.max_delta_step.word == kAuto && problem.objective != Objective::kSquaredError)
      leaf_limit_ = 2;
    lambda_ = params_.reg_lambda.value_or(light);
    least_hessian_ = params_.min_child_weight.value_or(light / 1000);
    Totals all;
    for (const Totals& row : rows_) all = all + Totals{std::abs(row.gradient), row.hessian};
    gradient_quantum_ = all.gradient * (wide ? 0x1p-60 : 0x1p-29);
    // Up to 14 bits of a wide hessian count these tests' rows.
    hessian_quantum_ = (all.hessian + 2 * lambda_) * (wide ? 0x1p-46 : 0x1p-29);
  }

  void check(std::span<const Node> tree, Audit& audit) {
    std::vector<std::vector<int64_t>> members(tree.size());
    std::vector<int64_t> depths(tree.size());
    std::vector<Gain> best(tree.size());
    for (int64_t row = 0; row < data_.size(); ++row) {
      if (rows_[row].rows > 0) members[0].push_back(row);
    }
    for (size_t index = 0; index < tree.size(); ++index) {
      SCOPED_TRACE(message("node ", index));
      const Node& node = tree[index];
      check_value(node, total_of(members[index]));
      if (depths[index] < params_.max_depth.value_or(INT32_MAX))
        best[index] = best_gain(members[index]);
      if (node.is_leaf()) continue;
      EXPECT_LT(depths[index], params_.max_depth.value_or(INT32_MAX));
      EXPECT_TRUE(std::ranges::binary_search(features_, node.feature));
      depths[node.left] = depths[node.left + 1] = depths[index] + 1;
      for (const int64_t row : members[index]) {
        members[child_of(node, data_.columns[node.feature][row])].push_back(row);
      }
      check_split(node, total_of(members[node.left]), total_of(members[node.left + 1]), best[index],
                  audit);
    }
    check_leaves(tree, best);
  }

 private:
  Totals total_of(const std::vector<int64_t>& members) const {
    Totals total;
    for (const int64_t row : members) total = total + rows_[row];
    return total;
  }

  double step(const Totals& node) const {
    if (node.rows == 0) return 0;
    const double size = std::max(std::abs(node.gradient) - params_.reg_alpha, 0.0);
    const double limit =
        params_.max_delta_step.value_or(0) > 0 ? params_.max_delta_step.number : INFINITY;
    return std::copysign(std::min(size / (node.hessian + lambda_), limit), -node.gradient);
  }

  double reduction(const Totals& node) const {
    const double w = step(node);
    return -(2 * node.gradient * w + (node.hessian + lambda_) * w * w +
             2 * params_.reg_alpha * std::abs(w));
  }

  // How far rounding each row to float32 and to a narrow cell can move a child's sums.
  double gradient_error(const Totals& node) const {
    return 1e-6 * node.size + gradient_quantum_ * static_cast<double>(node.rows);
  }
  double hessian_error(const Totals& node) const {
    return 1e-6 * node.size_of_hessian + hessian_quantum_ * static_cast<double>(node.rows);
  }

  Gain gain_of(const Totals& left, const Totals& right) const {
    const Totals parent = left + right;
    Gain gain{reduction(left) + reduction(right) - reduction(parent), 0};
    for (const Totals& child : {left, right}) {
      const double error = gradient_error(child);
      const double w = std::abs(step(child)) + error / (child.hessian + lambda_);
      const double parent_w = std::abs(step(parent));
      gain.tolerance +=
          2 * (w + parent_w) * error + (w * w + parent_w * parent_w) * hessian_error(child);
    }
    return gain;
  }

  // With a margin of -1, allows what rounding could have allowed; with 1, only what it must have.
  bool is_allowed(const Totals& child, double margin) const {
    return child.rows >= params_.min_samples_leaf &&
           child.hessian >= least_hessian_ + margin * hessian_error(child);
  }

  // The split whose gain is highest beyond doubt.
  Gain best_gain(const std::vector<int64_t>& members) const {
    Gain best;
    for (const int32_t feature : features_) {
      const std::vector<double>& thresholds = cuts_[feature];
      std::vector<Totals> bins(thresholds.size() + 1);
      Totals missing;
      for (const int64_t row : members) {
        const double value = data_.columns[feature][row];
        Totals& bin = std::isnan(value)
                          ? missing
                          : bins[std::ranges::lower_bound(thresholds, value) - thresholds.begin()];
        bin = bin + rows_[row];
      }
      std::vector<Totals> above(bins.size() + 1);
      for (size_t bin = bins.size(); bin-- > 0;) above[bin] = above[bin + 1] + bins[bin];
      Totals below;
      for (size_t bin = 0; bin < bins.size(); ++bin) {
        below = below + bins[bin];
        for (const auto& [left, right] : {std::pair(below, above[bin + 1] + missing),
                                          std::pair(below + missing, above[bin + 1])}) {
          if (!is_allowed(left, 1) || !is_allowed(right, 1)) continue;
          const Gain gain = gain_of(left, right);
          if (gain.value - gain.tolerance > best.value - best.tolerance) best = gain;
        }
      }
    }
    return best;
  }

  void check_value(const Node& node, const Totals& total) const {
    EXPECT_EQ(node.rows, total.rows);
    EXPECT_NEAR(node.hessian, total.hessian, 1e-6 * total.size_of_hessian + 1e-20);
    const double curvature = total.hessian + lambda_;
    const double error =
        total.rows == 0
            ? 0
            : 1e-6 * (total.size + std::abs(step(total)) * total.size_of_hessian) / curvature;
    EXPECT_NEAR(node.value,
                std::clamp(params_.learning_rate * step(total), -leaf_limit_, leaf_limit_),
                params_.learning_rate * error);
  }

  void check_split(const Node& node, const Totals& left, const Totals& right, const Gain& best,
                   Audit& audit) const {
    EXPECT_TRUE(is_allowed(left, -1) && is_allowed(right, -1));
    const Gain gain = gain_of(left, right);
    EXPECT_NEAR(node.gain, gain.value, gain.tolerance);
    EXPECT_GT(node.gain, params_.min_split_gain * (1 - 1e-6));
    EXPECT_GE(gain.value + gain.tolerance, best.value - best.tolerance);
    ++audit.splits;
    audit.sharp_splits += gain.value > 100 * (gain.tolerance + best.tolerance) ? 1 : 0;
  }

  // Replays best-first growth: no leaf that was passed over may beat a split that was made.
  void check_leaves(std::span<const Node> tree, const std::vector<Gain>& best) const {
    const auto leaves = std::ssize(tree) / 2 + 1;
    EXPECT_LE(leaves, params_.max_leaves.value_or(INT32_MAX));
    double best_passed_over = 0;
    std::priority_queue<std::pair<double, int32_t>> open;
    const auto reach = [&](int32_t index) {
      if (!tree[index].is_leaf()) return open.emplace(tree[index].gain, index);
      best_passed_over = std::max(best_passed_over, best[index].value - best[index].tolerance);
    };
    for (reach(0); !open.empty();) {
      const auto [gain, index] = open.top();
      open.pop();
      EXPECT_GE(gain, best_passed_over) << "node " << index << " was split out of turn";
      reach(tree[index].left);
      reach(tree[index].left + 1);
    }
    if (leaves < params_.max_leaves.value_or(INT32_MAX)) {
      EXPECT_LE(best_passed_over, params_.min_split_gain) << "a leaf should have been split";
    }
  }

  const Params& params_;
  const testing::Rows& data_;
  const Cuts& cuts_;
  std::vector<int32_t> features_;
  std::vector<Totals> rows_;
  double lambda_ = 0;
  double least_hessian_ = 0;
  double leaf_limit_ = INFINITY;
  double gradient_quantum_ = 0;
  double hessian_quantum_ = 0;
};

std::vector<int32_t> varying_features(const testing::Rows& data, const Cuts& cuts) {
  std::vector<int32_t> features;
  for (int32_t f = 0; f < std::ssize(cuts); ++f) {
    const auto is_nan = [](double value) { return std::isnan(value); };
    if (!cuts[f].empty() || std::ranges::any_of(data.columns[f], is_nan)) features.push_back(f);
  }
  return features;
}

}  // namespace

// Only the choice of sampled rows and features comes from the engine.
void audit_model(const testing::Problem& problem, const Cuts& cuts, const Model& model,
                 const std::vector<bool>& wide_rounds, Audit& audit) {
  const testing::Rows& data = problem.sets[0];
  const Params& params = problem.params;
  const int64_t seed = params.random_state.value_or(0);
  for (int64_t tree = 0; tree < model.trees(); ++tree) {
    SCOPED_TRACE(message("tree ", tree));
    const int64_t round = tree / model.outputs();
    const std::vector<double> scores = raw_scores(model, data, round);
    const RowSample sample =
        make_row_sample(random_key(seed, Purpose::kRowSample, round), params.subsample);
    std::vector<Totals> rows(data.size());
    for (int64_t row = 0; row < data.size(); ++row) {
      const double weight = data.weights.empty() ? 1 : data.weights[row];
      if (weight == 0 || !sample.keeps(static_cast<uint32_t>(row))) continue;
      const auto own = std::span(scores).subspan(row * model.outputs(), model.outputs());
      const Slope at =
          slope(model.objective, own, data.targets[row], static_cast<int>(tree % model.outputs()));
      // Probabilities carry an absolute error, which grows with the scores that they come from.
      double slack = 0;
      if (model.objective != Objective::kSquaredError) {
        for (const double score : own) slack = std::max(slack, 0.25 + std::abs(score) / 4);
      }
      rows[row] = {weight * at.gradient, weight * at.hessian, 1,
                   weight * (std::abs(at.gradient) + slack), weight * (at.hessian + slack)};
    }
    const auto features = sample_features(varying_features(data, cuts), params.colsample_bytree,
                                          random_key(seed, Purpose::kColumnSample, tree));
    TreeAudit(problem, cuts, features, std::move(rows), wide_rounds[round])
        .check(model.tree(tree), audit);
  }
}

}  // namespace hornbeam::reference
