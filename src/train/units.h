// Converts between the user's units and the normalised ones that devices work in.
#pragma once

#include "math/tree_settings.h"
#include "params/params.h"

namespace hornbeam {

inline constexpr double kPlainLearningRate = 0.1;

struct Units {
  double hessian = 1;  // The user's hessian for a normalised one of 1.
  double step = 1;     // The same for a gradient divided by a hessian.
  // In the user's units: light_weight in weights.h, times a typical hessian where that has a scale.
  double light_weight = 1;
  double safe_leaf = 0;  // If not zero, larger leaves could overshoot.
  bool quantile_leaves = false;
};

TreeSettings make_tree_settings(const Params& params, const Units& units);

// A power of two that brings sizes up to `largest` to about one.
double unit_above(double largest);

}  // namespace hornbeam
