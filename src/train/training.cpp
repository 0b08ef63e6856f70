#include "train/training.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "model/model_file.h"
#include "train/checks.h"

namespace hornbeam {
namespace {

constexpr int64_t kPlainRounds = 100;

// So that a long fit does not fail at its first checkpoint.
void check_folder_of(const std::filesystem::path& path) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  if (std::filesystem::is_directory(folder)) return;
  throw std::filesystem::filesystem_error(
      "no folder for checkpoints", path,
      std::make_error_code(std::errc::no_such_file_or_directory));
}

bool held_out_the_same_rows(const Model& start, const Params& params) {
  const auto saved = start.attributes.find("parameters");
  const std::string own = model_parameters_text(params);
  const auto agrees = [&](std::string_view name) {
    const size_t first = own.find(name);
    return saved->second.find(own.substr(first, own.find('\n', first) + 1 - first)) !=
           std::string::npos;
  };
  return saved != start.attributes.end() && agrees("validation_fraction=") &&
         agrees("random_state=");
}

// A margin stands in for the intercept, so a set without one would be judged by another model.
void check_margins_agree(std::span<const LabelledTable> sets, const std::optional<Model>& start,
                         const Cluster& cluster) {
  const bool has_margins = cluster.any(!sets[0].margins.empty());
  for (size_t index = 1; index < sets.size(); ++index) {
    if (cluster.any(!sets[index].margins.empty()) == has_margins) continue;
    refuse(name_of_set(index), " and the training set must both have a base_margin, or neither");
  }
  const auto is_zero = [](double intercept) { return intercept == 0; };
  if (has_margins && start && !std::ranges::all_of(start->intercepts, is_zero)) {
    refuse("the model to continue was trained without a base_margin, and so cannot take one");
  }
}

bool is_told_to_stop(const Hooks& hooks, const Progress& progress, const Workers& workers) {
  return hooks.observer && workers.cluster().any(hooks.observer(progress));
}

}  // namespace

Training::Training(std::shared_ptr<TrainingData> data, Params params, TrainerTools tools,
                   std::optional<Model> start)
    : data_(std::move(data)),
      given_(std::move(params)),
      chosen_(given_),
      tools_(std::move(tools)),
      start_(std::move(start)) {
  given_.validate();
}

Training::Training(const Goal& goal, std::vector<LabelledTable> sets, Params params,
                   TrainerTools tools, std::optional<Model> start)
    : Training(std::make_shared<TrainingData>(goal, std::move(sets), TrainingData::Fits::kOne),
               std::move(params), std::move(tools), std::move(start)) {}

void Training::prepare(Workers& workers) {
  arrange(workers);
  prepared(workers);
}

void Training::run(const Hooks& hooks, Workers& workers) {
  if (given_.checkpoint_path && workers.cluster().rank() == 0) {
    check_folder_of(*given_.checkpoint_path);
  }
  has_outside_objective_ = static_cast<bool>(hooks.objective);
  if (!arranged_ || has_outside_objective_) arrange(workers);
  if (!choose_params(hooks, workers)) return;
  run_rounds(hooks, workers);
}

void Training::arrange(Workers& workers) {
  const Stopwatch watch;
  const Goal& goal = data_->goal();
  const bool continues = start_ && start_->task == goal.task;
  if (continues) take_choices(start_->attributes["chosen"], chosen_);
  if (given_.early_stopping_rounds.word == kNumber) chosen_.n_estimators = given_.n_estimators;
  const Loss loss = choose_loss(goal, data_->sets()[0].target_columns, chosen_);
  if (continues && chosen_.objective == "auto" && start_->objective != loss.objective) {
    refuse("the model to continue has the objective \"", facts_of(start_->objective).name,
           "\"; set objective to that, or to the one that should replace it");
  }
  chosen_.objective = facts_of(loss.objective).name;
  if (!workers.cluster().is_alone()) check_cluster_params(chosen_);
  arranged_ = data_->arranged(chosen_, has_outside_objective_, workers);
  check_margins_agree(data_->sets(), start_, workers.cluster());
  check_round_params(chosen_, arranged_->sets().size());
  report_.times[Phase::kBinning] += watch.seconds();
}

std::shared_ptr<const Prepared> Training::prepared(Workers& workers) {
  const Stopwatch watch;
  auto prepared = arranged_->prepared(tools_, workers);
  report_.times[Phase::kBinning] += watch.seconds();
  return prepared;
}

// The last whose rows training does not learn from.
std::optional<size_t> Training::unseen_set() const {
  const bool holds_out = given_.validation_fraction.word == kNumber &&
                         (!start_ || held_out_the_same_rows(*start_, given_));
  return holds_out ? arranged_->sets().size() - 1 : arranged_->unseen_given_set();
}

bool Training::choose_params(const Hooks& hooks, Workers& workers) {
  if (chosen_.n_estimators.word == kAuto && given_.early_stopping_rounds.word == kNumber) {
    chosen_ = open_ended_params(chosen_);
    return true;
  }
  if (chosen_.n_estimators.word == kAuto && start_) {
    refuse("to continue this model, set n_estimators or early_stopping_rounds");
  }
  // An outside objective has no loss of its own to judge a pilot by.
  const bool can_judge = !hooks.objective || hooks.metric || !given_.eval_metric.empty();
  if (chosen_.n_estimators.word == kAuto && can_judge) {
    pilot_began_ = watch_.seconds();
    pilot_.emplace(*arranged_, chosen_, tools_, hooks, workers);
  }
  if (pilot_ && pilot_->is_possible()) {
    const bool finished = pilot_->run(workers, [&](int64_t rounds) {
      return is_told_to_stop(hooks, {*this, nullptr, rounds}, workers) || is_out_of_time(workers);
    });
    if (!finished) return false;
    piloted_ = pilot_->best();
    if (data_->goal().task == Task::kRegression) {
      held_out_ = pilot_->held_out(piloted_.value(), workers);
    }
    chosen_ = pilot_->choices(piloted_.value());
  }
  end_pilot();
  chosen_.n_estimators = chosen_.n_estimators.value_or(kPlainRounds);
  chosen_.learning_rate = chosen_.learning_rate.value_or(kPlainLearningRate);
  return true;
}

void Training::end_pilot() {
  if (pilot_) report_.add_pilot(pilot_->reports(), watch_.seconds() - pilot_began_);
  pilot_.reset();
}

void Training::run_rounds(const Hooks& hooks, Workers& workers) {
  const int64_t planned = chosen_.n_estimators.value_or(0);
  if (start_ && planned != 0 && planned < start_->rounds()) {
    refuse("n_estimators is ", planned, ", but the model to continue has ", start_->rounds(),
           " rounds");
  }
  const std::optional<size_t> unseen = unseen_set();
  Trainer trainer(prepared(workers), chosen_, tools_, workers, hooks);
  if (start_) trainer.resume(*std::exchange(start_, std::nullopt), workers);
  const Trainer& running = trainer_.emplace(std::move(trainer));
  bool timed_out = false;
  const int64_t rounds = planned == 0 ? kMostAutoRounds : planned - running.model().rounds();
  trainer_->run(rounds, workers, [&] {
    const int64_t done = running.model().rounds();
    if (done % given_.checkpoint_interval == 0) save_checkpoint(hooks, workers);
    if (is_told_to_stop(hooks, {*this, &running.history(), done, planned}, workers)) return true;
    return timed_out = done != planned && is_out_of_time(workers);
  });
  if (running.model().rounds() % given_.checkpoint_interval != 0) save_checkpoint(hooks, workers);

  const auto distance = [](const Model& model, const Params& params) {
    return static_cast<double>(model.rounds()) * params.learning_rate.number;
  };
  if (timed_out && piloted_ &&
      distance(running.model(), chosen_) < distance(piloted_->models[0], piloted_->params)) {
    report_.add(trainer_->report());
    trainer_.reset();
  } else if (data_->goal().task == Task::kRegression && unseen) {
    held_out_ = {};
    held_out_.add(model_so_far(), arranged_->sets()[*unseen], tools_, workers);
  }
}

bool Training::is_out_of_time(const Workers& workers) const {
  return given_.time_limit.word == kNumber &&
         workers.cluster().any(watch_.seconds() >= given_.time_limit.number);
}

const Trainer& Training::running_trainer() const {
  if (!trainer_) refuse("there is no model during the pilot");
  return *trainer_;
}

Model Training::described(Model model, const Params& chosen) const {
  Params given = given_;
  if (has_outside_objective_) given.objective = "callable";
  model.attributes = {{"parameters", model_parameters_text(given)},
                      {"chosen", choices_text(given, chosen)}};
  return model;
}

Model Training::model_so_far() const {
  const Trainer& trainer = running_trainer();
  return described(trainer.model().slice(0, trainer.useful_rounds()), chosen_);
}

void Training::set(std::string_view name, const Value& value) {
  Params params = running_trainer().params();
  params.set(name, value);
  trainer_->set_params(params);
}

void Training::save_checkpoint(const Hooks& hooks, const Workers& workers) const {
  if (!given_.checkpoint_path || workers.cluster().rank() != 0) return;
  Model model = model_so_far();
  model.attributes.insert(hooks.checkpoint_attributes.begin(), hooks.checkpoint_attributes.end());
  save_model(model, *given_.checkpoint_path);
}

std::optional<Fit> Training::finish() && {
  if (pilot_) piloted_ = pilot_->best();
  end_pilot();
  if (trainer_) report_.add(trainer_->report());
  Fit fit{.held_out = std::move(held_out_), .report = std::move(report_)};
  if (trainer_ && trainer_->useful_rounds() > 0) {
    const int64_t rounds = trainer_->useful_rounds();
    fit.history = trainer_->history();
    fit.model = described(std::move(*trainer_).take_model(), chosen_);
    fit.model.keep_rounds(rounds);
    return fit;
  }
  if (!piloted_) return {};
  fit.model = described(std::move(piloted_->models[0]), piloted_->params);
  return fit;
}

FitSize size_of_fit(const TrainingData& data, const Params& params) {
  constexpr int64_t kTypicalAutoRounds = 600;  // With the pilot's.
  const LabelledTable& set = data.sets()[0];
  int64_t dense_columns = 0;
  int64_t sparse_values = 0;
  for (const Column& column : set.table.columns) {
    dense_columns += column.sparse ? 0 : 1;
    sparse_values += std::ssize(column.stored_rows);
  }
  const Loss loss = choose_loss(data.goal(), set.target_columns, params);
  return {make_workload(loss, set.table.rows, dense_columns, sparse_values)
              .with_trees(make_tree_settings(params, {})),
          static_cast<double>(params.n_estimators.value_or(kTypicalAutoRounds))};
}

}  // namespace hornbeam
