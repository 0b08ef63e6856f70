#pragma once

#include <vector>

#include "train/evaluation.h"
#include "train/features.h"
#include "train/tools.h"

namespace hornbeam {

// Sets as a device needs them: encoded, binned and weighed. It never changes, so any number of
// trainers may share it if they agree on the parameters that affect data.
class Prepared {
 public:
  // The sets have passed check_sets. An outside objective's scores start from zero.
  Prepared(const Goal& goal, std::vector<LabelledTable> sets, const Params& params,
           bool has_outside_objective, const TrainerTools& tools, Workers& workers);

  const std::vector<LabelledTable>& sets() const { return sets_; }
  const TrainingProblem& problem() const { return problem_; }
  const Features& features() const { return features_; }
  const Evaluation& evaluation() const { return evaluation_; }
  const Units& units() const { return units_; }
  uint32_t varying_columns() const { return varying_columns_; }

  // It has no trees and no encodings.
  Model empty_model() const;

 private:
  void add_training_set(const Loss& loss, const Params& params, const TrainerTools& tools,
                        Workers& workers);
  void add_evaluation_set(const LabelledTable& set, const Params& params, const TrainerTools& tools,
                          Workers& workers);
  void add_dataset(const LabelledTable& set, Dataset binned, const Workers& workers);
  Queries queries_of(const LabelledTable& set);

  Goal goal_;
  std::vector<LabelledTable> sets_;
  Units units_;
  Features features_;
  Evaluation evaluation_;
  uint32_t varying_columns_ = 0;
  TrainingProblem problem_;
};

}  // namespace hornbeam
