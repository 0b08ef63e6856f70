// A fit's rows, and all that is made from them before the first tree.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "base/memo.h"
#include "train/hold_out.h"
#include "train/prepared.h"

namespace hornbeam {

// One way of dividing the training rows for a pilot.
struct PilotFold {
  PilotFold(const LabelledTable& set, const LabelledTable& judged, Division division,
            Workers& workers)
      : kept(set, std::move(division.kept), workers),
        held_out(judged, std::move(division.held_out), workers) {}

  Subset kept;
  Subset held_out;
  Memo<const Prepared> prepared{1};
};

// The sets after class_weight and validation_fraction, for one setting of the parameters that
// affect data. It checks them, and bins them when first asked.
class Arrangement {
 public:
  Arrangement(const Goal& goal, std::vector<LabelledTable> sets, const Params& params,
              bool has_outside_objective, size_t kept_pilots, Workers& workers);

  const Goal& goal() const { return goal_; }
  const std::vector<LabelledTable>& sets() const { return sets_; }
  // The last of the caller's evaluation sets that is not the training set.
  std::optional<size_t> unseen_given_set() const { return unseen_given_set_; }

  std::shared_ptr<const Prepared> prepared(const TrainerTools& tools, Workers& workers);

  // None if there are too few rows to hold any out.
  std::shared_ptr<std::deque<PilotFold>> pilot_folds(uint64_t seed, Workers& workers);

 private:
  void apply_class_weights(const Loss& loss, Workers& workers);
  void hold_out(double share, Workers& workers);

  Goal goal_;
  std::vector<LabelledTable> sets_;
  Params params_;
  bool has_outside_objective_;
  RowVector<double> class_weighted_;
  RowVector<double> half_weighted_;
  LabelledTable judged_;  // The training set, as a pilot measures it.
  std::optional<size_t> unseen_given_set_;
  std::deque<Subset> subsets_;
  Memo<const Prepared> prepared_{1};
  Memo<std::deque<PilotFold>> pilot_folds_;
};

// The training set, then any evaluation sets, whose memory outlives this and does not change. Fits
// that share it, on any threads, share their bins.
class TrainingData {
 public:
  enum class Fits { kOne, kMany };

  TrainingData(const Goal& goal, std::vector<LabelledTable> sets, Fits fits);

  const Goal& goal() const { return goal_; }
  const std::vector<LabelledTable>& sets() const { return sets_; }

  std::shared_ptr<Arrangement> arranged(const Params& params, bool has_outside_objective,
                                        Workers& workers);

 private:
  Goal goal_;
  std::vector<LabelledTable> sets_;
  Fits fits_;
  Memo<Arrangement> arrangements_;
};

// Equal for parameters that share an Arrangement.
std::string arrangement_key(Params params);

}  // namespace hornbeam
