// Converts between the user's units and the normalised ones that devices work in.
#pragma once

#include "math/tree_settings.h"
#include "params/params.h"

namespace hornbeam {

struct Units {
  double hessian = 1;       // A power of two: the user's hessian for a normalised one of 1.
  double step = 1;          // A power of two: the same for a gradient divided by a hessian.
  double light_weight = 1;  // In the user's units. See light_weight in targets.h.
  bool log_odds = false;    // Whether steps are in log odds.
};

TreeSettings make_tree_settings(const Params& params, const Units& units);

// A power of two that brings sizes up to `largest` to about one.
double unit_above(double largest);

}  // namespace hornbeam
