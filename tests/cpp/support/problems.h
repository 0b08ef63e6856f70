// Seeded data and parameters for tests.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/hornbeam.h"

namespace hornbeam::testing {

struct Rows {
  std::vector<std::vector<double>> columns;
  std::vector<double> targets;
  std::vector<double> weights;  // Empty if all are one.

  int64_t size() const { return std::ssize(targets); }
  Table table() const;
  LabelledTable labelled() const { return {table(), targets, weights}; }
};

struct Problem {
  Objective objective = Objective::kSquaredError;
  int32_t outputs = 1;
  std::vector<Rows> sets;  // The training set, then any evaluation sets.
  Params params;

  std::vector<LabelledTable> labelled() const;
  Fit fit() const { return train(objective, outputs, labelled(), params); }
  // The parameters and shape, for failure messages.
  std::string description() const;
};

struct Shape {
  int64_t rows = 1000;
  int32_t features = 8;
  int32_t classes = 0;  // Zero for regression.
  int32_t evaluation_sets = 0;
  // Mixes in columns of few values, flags, constants, copies, missing and infinite values.
  bool untidy = false;
};

// A noisy signal, with default parameters.
Problem make_problem(const Shape& shape, uint64_t seed);

// Draws the shape, the kind of data, the weights and every parameter.
Problem random_problem(uint64_t seed, int64_t most_rows);

std::vector<double> predictions(const Model& model, const Table& table, Scale scale,
                                const Params& params = {});

// Everything that must not depend on the device: the model file, the losses and the best round.
std::string fingerprint(const Fit& fit);

}  // namespace hornbeam::testing
