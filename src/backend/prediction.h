#pragma once

#include <span>

#include "base/workers.h"
#include "data/table.h"
#include "model/model.h"

namespace hornbeam {

enum class Scale { kRaw, kResponse };

struct PredictionJob {
  const Table& inputs;  // The user's columns, then a column for each of the model's encodings.
  Scale scale = Scale::kRaw;
  // These two are by row, then by output. Margins, if any, stand in for the intercepts.
  // They are on a card if the inputs are.
  std::span<double> predictions;
  std::span<const double> margins;
};

// A model laid out for one device. The model outlives it. Any number of threads may predict at
// once.
class Predictor {
 public:
  virtual ~Predictor() = default;

  virtual void predict(const PredictionJob& job, Workers& workers) const = 0;
};

// The inputs of a PredictionJob. They are views of the table and of the model.
inline Table encoded_inputs(const Model& model, const Table& table) {
  Table inputs{table.rows, {}, table.card};
  inputs.columns.reserve(table.columns.size() + model.encodings.size());
  inputs.columns.assign(table.columns.begin(), table.columns.end());
  for (const Encoding& encoding : model.encodings) {
    inputs.columns.push_back(
        table.columns[encoding.feature].through(encoding.values, encoding.lookup));
  }
  return inputs;
}

}  // namespace hornbeam
