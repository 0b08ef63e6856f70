// The textbook formulas in float64 with the C library's exp and log. Nothing here uses src/math.
#pragma once

#include <span>
#include <vector>

#include "support/problems.h"

namespace hornbeam::reference {

struct Slope {
  double gradient = 0;
  double hessian = 0;
};

// `scores` are one row's.
Slope slope(Objective objective, std::span<const double> scores, double target, int output);
double row_loss(Objective objective, std::span<const double> scores, double target);
std::vector<double> response(Objective objective, std::span<const double> scores);

// The index of the child that a row goes to.
int32_t child_of(const Node& node, double value);
double leaf_of(std::span<const Node> tree, const testing::Rows& rows, int64_t row);

// By row, then by output, after that many rounds.
std::vector<double> raw_scores(const Model& model, const testing::Rows& rows, int64_t rounds);

// RMSE or log loss.
double metric(const Model& model, const testing::Rows& rows, int64_t rounds);

}  // namespace hornbeam::reference
