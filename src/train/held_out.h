#pragma once

#include <vector>

#include "train/labelled_table.h"
#include "train/tools.h"

namespace hornbeam {

// Targets and a model's predictions of them, which calibrate its intervals: by column or output,
// then by row, in no particular order of rows.
struct HeldOut {
  std::vector<std::vector<double>> targets;
  std::vector<std::vector<double>> predictions;
  bool by_pilot = false;

  // Takes a sample of a very large set, because every member of a cluster gets the rows.
  void add(const Model& model, const LabelledTable& set, const TrainerTools& tools,
           Workers& workers);
};

}  // namespace hornbeam
