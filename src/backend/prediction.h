#pragma once

#include <span>

#include "base/workers.h"
#include "data/table.h"
#include "model/model.h"

namespace hornbeam {

enum class Scale { kRaw, kResponse };

// A model laid out for one device. The model outlives it. Any number of threads may predict at
// once.
class Predictor {
 public:
  virtual ~Predictor() = default;

  // Fills `predictions` by row, then by output. The table has the model's columns.
  virtual void predict(const Table& table, Scale scale, std::span<double> predictions,
                       Workers& workers) const = 0;
};

}  // namespace hornbeam
