// Checks the caller's targets and weights, and takes the statistics that training starts from.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/workers.h"
#include "math/objectives.h"
#include "train/labelled_table.h"

namespace hornbeam {

// Throws an InputError that names the set and the cause.
void check_sets(std::span<const LabelledTable> sets, Objective objective, int32_t outputs,
                Workers& workers);

struct Weights {
  Buffer<float> normalised;  // Empty if all are one.
  double unit = 1;           // What a normalised weight of one stands for.
  double total = 0;          // Normalised.
};

Weights normalise_weights(const LabelledTable& set, Workers& workers);

// The weight that one in twenty positive weights is below.
double light_weight(std::span<const double> weights);

// The constant scores with the least loss.
std::vector<double> best_intercepts(Objective objective, int32_t outputs,
                                    std::span<const double> targets, const Weights& weights,
                                    Workers& workers);

// The unit of the objective's Newton steps.
double step_unit(Objective objective, std::span<const double> targets, const Weights& weights,
                 double intercept, Workers& workers);

}  // namespace hornbeam
