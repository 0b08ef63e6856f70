// DART and random forests: rounds that learn without some of the earlier ones, and then share
// their weight with those.
#pragma once

#include <functional>
#include <vector>

#include "base/row_vector.h"
#include "model/model.h"
#include "params/params.h"

namespace hornbeam {

// Whether any round can have others left out. Throws an InputError if the parameters conflict.
bool blends_rounds(const Params& params);

// The same scores from other intercepts, which a random forest's next round will learn from.
void rebase_forest(Model& model, std::span<const double> intercepts);

// It keeps each set's raw scores on the host. They are found by subtraction, so predicting them
// afresh after a device's failure would give other bits.
class Blending {
 public:
  using Scores = std::vector<double>;
  using Predict = std::function<RowVector<double>(const Model&, size_t set)>;

  // The first set is the training set.
  Blending(std::vector<Scores> scores, int64_t rounds);

  const Scores& scores(size_t set) const { return scores_.at(set); }

  // Chooses the rounds that the model's next one leaves out. It may be repeated.
  void plan_round(const Model& model, const Params& params, const Predict& predict);
  double new_weight() const { return new_weight_; }
  // What the planned round's leaves are added to. The training set's lack the rounds left out,
  // and the others have them at their coming weight.
  Scores starting_scores(size_t set) const;
  // The model has the new round, and `after` the starting scores with its leaves.
  void finish_round(Model& model, std::vector<Scores> after);

 private:
  std::vector<Scores> scores_;
  std::vector<double> weights_;  // By round.
  std::vector<int64_t> left_out_;
  std::vector<Scores> rest_;  // The scores without the rounds in absent_.
  std::vector<int64_t> absent_;
  double old_factor_ = 1;
  double new_weight_ = 1;
};

}  // namespace hornbeam
