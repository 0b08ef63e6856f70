#include "train/pilot.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "train/checks.h"

namespace hornbeam {
namespace {

constexpr int32_t kMostJudgedTargets = 32;

constexpr double kTrialRate = 0.2;
constexpr int64_t kLeastRoundsAtOnce = 8;
constexpr int64_t kLeastPatience = 24;
constexpr int64_t kMostTrialRounds = 384;
// To count as better, a loss must fall by this share of itself or, if that is less, of its fall so
// far: noise or a wild target may make up nearly all of it.
constexpr double kLeastProgress = 3e-4;
// A trial that has overfitted by then is cheap to repeat, and likely to gain from caution.
constexpr int64_t kEarlyRound = 100;

// Smaller steps on more rows can usefully go further than the trial did.
constexpr double kFurther = 1.3;
constexpr double kWantedRounds = 400;
constexpr double kLowestRate = 0.02;
constexpr double kOpenEndedRate = 0.05;

template <class T>
void choose(NumberOr<T>& parameter, T value) {
  if (parameter.word == kAuto) parameter = value;
}

struct Recipe {
  int64_t depth;
  double node_share;
};

constexpr Recipe kBold{7, 0.7};
constexpr Recipe kMiddling{6, 0.5};
constexpr Recipe kCautious{4, 0.3};
constexpr double kRowShare = 0.6;

Params following(const Recipe& recipe, Params params) {
  if (params.max_leaves.word != kNumber) choose(params.max_depth, recipe.depth);
  choose(params.colsample_bynode, recipe.node_share);
  if (params.subsample.word == kAuto && params.sampling_method == "auto") {
    params.sampling_method = "gradient";
    params.subsample = kRowShare;
  }
  return params;
}

// With several targets, each is measured on its own.
Params judged_by_own_loss(const Goal& goal, int32_t targets, const Params& params) {
  Params plain = params;
  plain.eval_metric.clear();
  copy_objective(params, plain);
  const char* metric = facts_of(choose_loss(goal, targets, plain).objective).metric;
  for (int32_t target = 0; targets > 1 && target < std::min(targets, kMostJudgedTargets);
       ++target) {
    plain.eval_metric.push_back(message(metric, '[', target, ']'));
  }
  return plain;
}

}  // namespace

Params open_ended_params(const Params& params) {
  Params chosen = following(kMiddling, params);
  choose(chosen.learning_rate, kOpenEndedRate);
  return chosen;
}

Pilot::Pilot(Arrangement& data, const Params& params, const TrainerTools& tools,
             const OutsideFunctions& outside, Workers& workers)
    : goal_(data.goal()),
      given_(params),
      tools_(tools),
      divisions_(data.pilot_folds(params.random_state.value_or(0), workers)) {
  if (outside.objective) outside_ = outside;
  for (PilotFold& rows : *divisions_) folds_.push_back({&rows});
}

void Pilot::start_trial(Fold& fold, Workers& workers) {
  if (fold.trainer) {
    fold.trainer->set_params(trial_);
    fold.trainer->resume(fold.trainer->model().slice(0, 0), workers);
    return;
  }
  const Stopwatch watch;
  auto prepared = fold.rows->prepared.get({}, workers, [&] {
    return std::make_shared<Prepared>(goal_,
                                      std::vector{fold.rows->kept.set(), fold.rows->held_out.set()},
                                      trial_, outside_.objective != nullptr, tools_, workers);
  });
  const double seconds = watch.seconds();
  fold.trainer.emplace(std::move(prepared), trial_, tools_, workers, outside_);
  fold.trainer->report().times[Phase::kBinning] += seconds;
}

void Pilot::advance(Workers& workers) {
  const auto advance_fold = [&](Fold& fold, Workers& team) {
    if (rounds_ == 0) start_trial(fold, team);
    fold.trainer->expect_later_rounds(std::max(rounds_, 2 * at_own_rate(kLeastPatience)));
    fold.trainer->run(std::max(kLeastRoundsAtOnce, fold.trainer->rounds_per_wait()), team);
  };
  // The caller's functions and its cluster are only ever called on the caller's thread.
  if (folds_.size() == 1 || outside_.objective || !workers.cluster().is_alone()) {
    for (Fold& fold : folds_) advance_fold(fold, workers);
    return;
  }
  workers.run(std::ssize(folds_), [&](int64_t index, int worker) {
    Workers alone = workers.alone(worker);
    advance_fold(folds_[index], alone);
  });
}

// Each of several targets counts in proportion to its first loss, whatever its unit.
double Pilot::summed_loss(int64_t round) {
  std::vector<double> losses(folds_[0].trainer->history().metrics.size());
  for (const Fold& fold : folds_) {
    for (size_t metric = 0; metric < losses.size(); ++metric) {
      losses[metric] += fold.trainer->history().values[0][metric][round];
    }
  }
  if (outside_.objective || losses.size() == 1) return losses.back();
  if (first_losses_.empty()) first_losses_ = losses;
  double sum = 0;
  for (size_t target = 0; target < losses.size(); ++target) {
    sum += first_losses_[target] > 0 ? losses[target] / first_losses_[target] : 0;
  }
  return sum;
}

bool Pilot::has_levelled_off() const {
  const int64_t patience = std::max(at_own_rate(kLeastPatience), summed_.best_round / 4);
  return rounds_ - 1 - summed_.best_round >= patience || rounds_ >= at_own_rate(kMostTrialRounds);
}

// The rounds that go as far, where the caller has set a lower rate than a trial's usual one.
int64_t Pilot::at_own_rate(int64_t rounds) const {
  const double slowness = std::max(kTrialRate / trial_.learning_rate.number, 1.0);
  return std::lround(std::min<double>(static_cast<double>(rounds) * slowness, kMostAutoRounds));
}

bool Pilot::run_trial(const Params& recipe, Workers& workers, const Watcher& watcher) {
  earlier_ = best();
  recipe_ = recipe;
  choose(recipe_.learning_rate, kTrialRate);
  // A built-in objective is judged by its own loss, so that asking for a metric changes no model.
  trial_ = outside_.objective
               ? recipe_
               : judged_by_own_loss(goal_, folds_[0].rows->kept.set().target_columns, recipe_);
  rounds_ = 0;
  summed_ = {};
  for (double first = 0;;) {
    advance(workers);
    summed_.rises = folds_[0].trainer->history().rises;
    int64_t end = INT64_MAX;
    for (const Fold& fold : folds_) end = std::min(end, fold.trainer->model().rounds());
    while (rounds_ < end) {
      const double sum = summed_loss(rounds_);
      if (rounds_ == 0) first = sum;
      const double margin = kLeastProgress * std::min(std::abs(summed_.best_value),
                                                      std::abs(first - summed_.best_value));
      if (rounds_ == 0 || std::abs(sum - summed_.best_value) > margin) summed_.note(rounds_, sum);
      ++rounds_;
      ++all_rounds_;
      if (has_levelled_off()) return true;
    }
    if (watcher(all_rounds_)) return false;
  }
}

bool Pilot::run(Workers& workers, const Watcher& watcher) {
  const Params bold = following(kBold, given_);
  const Params cautious = following(kCautious, given_);
  if (!run_trial(bold, workers, watcher)) return false;
  const bool soon_overfits = summed_.best_round < at_own_rate(kEarlyRound);
  if (!soon_overfits || model_parameters_text(bold) == model_parameters_text(cautious)) return true;
  return run_trial(cautious, workers, watcher);
}

std::optional<Pilot::Outcome> Pilot::best() const {
  const bool is_worse = earlier_ && (summed_.rises ? summed_.best_value <= earlier_->value
                                                   : summed_.best_value >= earlier_->value);
  if (summed_.best_round < 0 || is_worse) return earlier_;
  Outcome outcome{recipe_, summed_.best_value, {}};
  for (const Fold& fold : folds_) {
    outcome.models.push_back(fold.trainer->model().slice(0, summed_.best_round + 1));
  }
  return outcome;
}

Params Pilot::choices(const Outcome& outcome) const {
  const double distance = outcome.params.learning_rate.number *
                          static_cast<double>(outcome.models[0].rounds()) * kFurther;
  Params params = outcome.params;
  params.learning_rate =
      given_.learning_rate.value_or(std::clamp(distance / kWantedRounds, kLowestRate, kTrialRate));
  params.n_estimators =
      std::lround(std::clamp<double>(distance / params.learning_rate.number, 1, kMostAutoRounds));
  return params;
}

HeldOut Pilot::held_out(const Outcome& outcome, Workers& workers) const {
  HeldOut held_out{.by_pilot = true};
  for (size_t fold = 0; fold < folds_.size(); ++fold) {
    held_out.add(outcome.models[fold], folds_[fold].rows->held_out.set(), tools_, workers);
  }
  return held_out;
}

std::vector<FitReport> Pilot::reports() {
  std::vector<FitReport> reports;
  for (Fold& fold : folds_) {
    if (fold.trainer) reports.push_back(fold.trainer->report());
  }
  return reports;
}

}  // namespace hornbeam
