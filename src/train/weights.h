#pragma once

#include <span>
#include <vector>

#include "base/row_vector.h"
#include "base/workers.h"
#include "params/params.h"
#include "train/labelled_table.h"

namespace hornbeam {

struct Weights {
  Buffer<float> normalised;  // Empty if all are one.
  double unit = 1;           // What a normalised weight of one stands for.
  double total = 0;          // Normalised.

  float operator[](int64_t row) const { return normalised.empty() ? 1.0F : normalised[row]; }
};

Weights normalise_weights(const LabelledTable& set, Workers& workers);

// The weight that one in twenty positive weights is below.
double light_weight(std::span<const double> weights, Workers& workers);

// The share of the weight in each class. With two classes, a soft label counts towards both.
std::vector<double> class_shares(std::span<const double> targets, const Weights& weights,
                                 int32_t classes, Workers& workers);

// The set's weights times those of its classes, which have some.
RowVector<double> weigh_classes(const LabelledTable& set, const Goal& goal,
                                const ClassWeights& class_weights, Workers& workers);

}  // namespace hornbeam
