#include "reference/plain_boosting.h"

#include <algorithm>
#include <cmath>

namespace hornbeam::reference {

std::vector<double> response(Objective objective, std::span<const double> scores) {
  if (objective == Objective::kSquaredError) return {scores[0]};
  if (objective == Objective::kLogistic) return {1 / (1 + std::exp(-scores[0]))};
  const double top = std::ranges::max(scores);
  double total = 0;
  for (const double score : scores) total += std::exp(score - top);
  std::vector<double> chances;
  for (const double score : scores) chances.push_back(std::exp(score - top) / total);
  return chances;
}

Slope slope(Objective objective, std::span<const double> scores, double target, int output) {
  const double p = response(objective, scores)[output];
  if (objective == Objective::kSquaredError) return {p - target, 1};
  if (objective == Objective::kLogistic) return {p - target, p * (1 - p)};
  return {p - (target == output ? 1 : 0), 2 * p * (1 - p)};
}

double row_loss(Objective objective, std::span<const double> scores, double target) {
  if (objective == Objective::kSquaredError) return std::pow(scores[0] - target, 2);
  const std::vector<double> two{0, scores[0]};
  if (objective == Objective::kLogistic) scores = two;
  const double top = std::ranges::max(scores);
  double total = 0;
  for (const double score : scores) total += std::exp(score - top);
  return std::log(total) + (top - scores[static_cast<size_t>(target)]);
}

int32_t child_of(const Node& node, double value) {
  const bool left = std::isnan(value) ? node.missing_left : value <= node.threshold;
  return node.left + (left ? 0 : 1);
}

double leaf_of(std::span<const Node> tree, const testing::Rows& rows, int64_t row) {
  int32_t at = 0;
  while (!tree[at].is_leaf()) at = child_of(tree[at], rows.columns[tree[at].feature][row]);
  return tree[at].value;
}

std::vector<double> raw_scores(const Model& model, const testing::Rows& rows, int64_t rounds) {
  std::vector<double> scores;
  for (int64_t row = 0; row < rows.size(); ++row) {
    for (int32_t output = 0; output < model.outputs(); ++output) {
      double score = model.intercepts[output];
      for (int64_t round = 0; round < rounds; ++round) {
        score += leaf_of(model.tree(round * model.outputs() + output), rows, row);
      }
      scores.push_back(score);
    }
  }
  return scores;
}

double metric(const Model& model, const testing::Rows& rows, int64_t rounds) {
  const std::vector<double> scores = raw_scores(model, rows, rounds);
  double loss = 0;
  double weights = 0;
  for (int64_t row = 0; row < rows.size(); ++row) {
    const double weight = rows.weights.empty() ? 1 : rows.weights[row];
    const auto own = std::span(scores).subspan(row * model.outputs(), model.outputs());
    loss += weight * row_loss(model.objective, own, rows.targets[row]);
    weights += weight;
  }
  return model.objective == Objective::kSquaredError ? std::sqrt(loss / weights) : loss / weights;
}

}  // namespace hornbeam::reference
