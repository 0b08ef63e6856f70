// Seeded data and parameters for tests.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/hornbeam.h"

namespace hornbeam::testing {

struct Rows {
  std::vector<std::vector<double>> columns;
  std::vector<double> targets;  // By column, then by row.
  std::vector<double> weights;  // Empty if all are one.
  std::vector<double> margins;
  std::vector<int64_t> queries;
  std::vector<uint32_t> numbers;  // Empty if the rows count from zero.

  int64_t size() const { return std::ssize(columns.at(0)); }
  // From now on, table() gives these columns in sparse form, as they are now.
  // Each leaves out its zeros, or its missing values if it has more of those.
  void store_sparsely(const std::vector<bool>& which);
  // A copy of some rows, which ascend, with their numbers and in the same form.
  Rows picked(std::span<const uint32_t> rows) const;
  Table table() const;
  LabelledTable labelled() const;

 private:
  struct Stored {
    bool is_used = false;
    bool absent_is_missing = false;
    std::vector<int32_t> rows;
    std::vector<double> values;
  };
  std::vector<Stored> stored_;
};

struct Problem {
  Goal goal;
  std::vector<Rows> sets;  // The training set, then any evaluation sets.
  Params params;

  Loss loss() const;
  std::vector<LabelledTable> labelled() const;
  Fit fit() const { return train(goal, labelled(), params); }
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

// A noisy signal, for 100 rounds on the CPU with otherwise default parameters.
Problem make_problem(const Shape& shape, uint64_t seed);

// Numeric columns and squared error or log loss. Draws the shape, the kind of data, the weights
// and the parameters of trees.
Problem plain_random_problem(uint64_t seed, int64_t most_rows);

// The same, and then draws from every other feature: objectives, metrics, categories, sparse
// columns, margins, constraints, sampling and "auto" rounds.
Problem random_problem(uint64_t seed, int64_t most_rows);

// Objectives, intercepts and metrics that only the drop-ins use. Seeds in a row take each in turn.
Problem drop_in_loss_problem(uint64_t seed, int64_t most_rows);

// Draws the rules of growth that only the drop-ins set.
void vary_growth_rules(Params& params, uint64_t seed);

// A random_problem under such rules, more often with categories, and with sparse columns whose
// absent entries are missing.
Problem drop_in_growth_problem(uint64_t seed, int64_t most_rows);

std::vector<double> predictions(const Model& model, const Table& table, Scale scale,
                                const Params& params = {});

// Everything that must not depend on the device: the model file, the losses and the best round.
std::string fingerprint(const Fit& fit);

}  // namespace hornbeam::testing
