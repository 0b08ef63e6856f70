#include "train/training_data.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "math/random.h"
#include "train/checks.h"
#include "train/metric_names.h"
#include "train/repeated_rows.h"
#include "train/row_sums.h"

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
  const Cluster& cluster = workers.cluster();
  const int64_t rows = cluster.sum(set.weighty_rows());
  if (rows < kFewestPilotRows) return folds;
  const double wanted = kEnoughHeldOutRows / (kHeldOutShare * static_cast<double>(rows));
  const auto count = static_cast<int32_t>(std::clamp(std::round(wanted), 1.0, kMostFolds));
  const auto originals = goal.task == Task::kRanking ? Originals() : find_originals(set, workers);
  for (int32_t fold = 0; fold < count; ++fold) {
    Division division = divide_rows(set, goal, {kHeldOutShare, fold, seed}, workers, originals);
    const int64_t held_out = cluster.sum(std::ssize(division.held_out));
    // Classes of a row or two have none to spare.
    const bool is_enough =
        2 * static_cast<double>(held_out) >= kHeldOutShare * static_cast<double>(rows);
    if (is_enough && held_out < rows) folds.emplace_back(set, judged, std::move(division), workers);
  }
  return folds;
}

bool weighs_classes(const Params& params) {
  return params.class_weight.balanced || !params.class_weight.by_class.empty();
}

// By a checksum, because equal rows of two sets may be on different members of a cluster.
bool have_same_targets(const LabelledTable& a, const LabelledTable& b, const Cluster& cluster) {
  const auto checksum = [&](const LabelledTable& set) {
    uint64_t sum = 0;
    for (int32_t column = 0; column < set.target_columns; ++column) {
      const auto targets = set.target_column(column);
      for (int64_t row = 0; row < set.table.rows; ++row) {
        const uint64_t place = static_cast<uint64_t>(column) << 32 | set.row_numbers[row];
        sum += scramble(scramble(place) + std::bit_cast<uint64_t>(targets[row] + 0.0));
      }
    }
    return cluster.sum(static_cast<int64_t>(sum));
  };
  if (cluster.sum(a.table.rows - b.table.rows) != 0) return false;
  const int64_t first = checksum(a);
  return first == checksum(b);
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
  if (weighs_classes(params)) apply_class_weights(loss, workers);
  for (size_t set = 1; set < sets_.size(); ++set) {
    if (!have_same_targets(sets_[set], sets_[0], workers.cluster())) unseen_given_set_ = set;
  }
  if (params.validation_fraction.word == kNumber) {
    hold_out(params.validation_fraction.number, workers);
  }
}

void Arrangement::apply_class_weights(const Loss& loss, Workers& workers) {
  class_weighted_ = weigh_classes(sets_[0], goal_, params_.class_weight, workers);
  // With full class weights, the loss on a rare class ends a pilot before it has learned much.
  // With none, the pilot goes on until the weights are undone.
  half_weighted_ = make_zeros<double>(judged_.table.rows, workers);
  visit_rows(half_weighted_.size(), workers, [&](int64_t row) {
    half_weighted_[row] = std::sqrt(class_weighted_[row]) * std::sqrt(judged_.weight(row));
  });
  judged_.weights = half_weighted_;
  sets_[0].weights = class_weighted_;
  check_sets(std::span(sets_).first(1), loss, params_, workers);
}

void Arrangement::hold_out(double share, Workers& workers) {
  const Cluster& cluster = workers.cluster();
  const auto seed = static_cast<uint64_t>(params_.random_state.value_or(0));
  Division division = divide_rows(sets_[0], goal_, {share, 0, seed}, workers);
  if (!cluster.any(!division.held_out.empty()) || !cluster.any(!division.kept.empty())) {
    refuse("a validation_fraction of ", share, " cannot divide these ",
           cluster.sum(sets_[0].table.rows), " rows in two");
  }
  sets_.push_back(subsets_.emplace_back(sets_[0], std::move(division.held_out), workers).set());
  sets_[0] = subsets_.emplace_back(sets_[0], division.kept, workers).set();
  judged_ = class_weighted_.empty()
                ? sets_[0]
                : subsets_.emplace_back(judged_, std::move(division.kept), workers).set();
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
