#include "train/training_data.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "train/checks.h"
#include "train/metric_names.h"
#include "train/repeated_rows.h"

namespace hornbeam {
namespace {

// Each holds a byte or two for every cell.
constexpr size_t kKeptArrangements = 4;

constexpr int64_t kFewestPilotRows = 50;
constexpr double kHeldOutShare = 0.2;
// Small data is divided several ways, until about this many rows have been held out.
constexpr double kEnoughHeldOutRows = 2000;
constexpr double kMostFolds = 4;

std::deque<PilotFold> divide_for_pilot(const Goal& goal, const LabelledTable& set,
                                       const LabelledTable& judged, uint64_t seed,
                                       Workers& workers) {
  std::deque<PilotFold> folds;
  const int64_t rows = set.table.rows - std::ranges::count(set.weights, 0.0);
  if (rows < kFewestPilotRows) return folds;
  const double wanted = kEnoughHeldOutRows / (kHeldOutShare * static_cast<double>(rows));
  const auto count = static_cast<int32_t>(std::clamp(std::round(wanted), 1.0, kMostFolds));
  const auto originals =
      goal.task == Task::kRanking ? std::vector<uint32_t>() : find_originals(set, workers);
  for (int32_t fold = 0; fold < count; ++fold) {
    Division division = divide_rows(set, goal, kHeldOutShare, fold, seed, originals);
    // Classes of a row or two have none to spare.
    const bool is_enough = 2 * static_cast<double>(division.held_out.size()) >=
                           kHeldOutShare * static_cast<double>(rows);
    if (is_enough && !division.kept.empty()) folds.emplace_back(set, judged, std::move(division));
  }
  return folds;
}

}  // namespace

Arrangement::Arrangement(const Goal& goal, std::vector<LabelledTable> sets, const Params& params,
                         bool has_outside_objective, size_t kept_pilots, Workers& workers)
    : goal_(goal),
      sets_(std::move(sets)),
      params_(params),
      has_outside_objective_(has_outside_objective),
      judged_(sets_[0]),
      pilot_folds_(kept_pilots) {
  const Loss loss = choose_loss(goal, sets_[0].target_columns, params);
  check_sets(sets_, loss, params, workers);
  check_metrics(loss, params);
  apply_class_weights(loss, workers);
  for (size_t set = 1; set < sets_.size(); ++set) {
    if (!std::ranges::equal(sets_[set].targets, sets_[0].targets)) unseen_given_set_ = set;
  }
  if (params.validation_fraction.word == kNumber) hold_out(params.validation_fraction.number);
}

void Arrangement::apply_class_weights(const Loss& loss, Workers& workers) {
  class_weighted_ = weigh_classes(sets_[0], goal_, params_.class_weight, workers);
  if (class_weighted_.empty()) return;
  // With full class weights, the loss on a rare class ends a pilot before it has learned much.
  // With none, the pilot goes on until the weights are undone.
  for (int64_t row = 0; row < judged_.table.rows; ++row) {
    half_weighted_.push_back(std::sqrt(class_weighted_[row]) * std::sqrt(judged_.weight(row)));
  }
  judged_.weights = half_weighted_;
  sets_[0].weights = class_weighted_;
  check_sets(std::span(sets_).first(1), loss, params_, workers);
}

void Arrangement::hold_out(double share) {
  Division division = divide_rows(sets_[0], goal_, share, 0, params_.random_state.value_or(0));
  if (division.held_out.empty() || division.kept.empty()) {
    refuse("a validation_fraction of ", share, " cannot divide these ", sets_[0].table.rows,
           " rows in two");
  }
  sets_.push_back(subsets_.emplace_back(sets_[0], std::move(division.held_out)).set());
  sets_[0] = subsets_.emplace_back(sets_[0], division.kept).set();
  judged_ = class_weighted_.empty()
                ? sets_[0]
                : subsets_.emplace_back(judged_, std::move(division.kept)).set();
}

std::shared_ptr<const Prepared> Arrangement::prepared(const TrainerTools& tools, Workers& workers) {
  return prepared_.get({}, workers, [&] {
    return std::make_shared<Prepared>(goal_, sets_, params_, has_outside_objective_, tools,
                                      workers);
  });
}

std::shared_ptr<std::deque<PilotFold>> Arrangement::pilot_folds(uint64_t seed, Workers& workers) {
  return pilot_folds_.get(std::to_string(seed), workers, [&] {
    return std::make_shared<std::deque<PilotFold>>(
        divide_for_pilot(goal_, sets_[0], judged_, seed, workers));
  });
}

TrainingData::TrainingData(const Goal& goal, std::vector<LabelledTable> sets, Fits fits)
    : goal_(goal), sets_(std::move(sets)), fits_(fits), arrangements_(kKeptArrangements) {
  if (sets_.empty()) refuse("there is no training set");
}

std::shared_ptr<Arrangement> TrainingData::arranged(const Params& params,
                                                    bool has_outside_objective, Workers& workers) {
  const auto arrange = [&] {
    return std::make_shared<Arrangement>(goal_, sets_, params, has_outside_objective,
                                         fits_ == Fits::kMany ? 1 : 0, workers);
  };
  if (fits_ == Fits::kOne) return arrange();
  return arrangements_.get(message(has_outside_objective, arrangement_key(params)), workers,
                           arrange);
}

std::string arrangement_key(Params params) {
  params.n_estimators = kAuto;
  if (params.validation_fraction.word != kNumber && params.categorical_features.empty()) {
    params.random_state = kNone;
  }
  return fixed_parameters_text(params);
}

}  // namespace hornbeam
