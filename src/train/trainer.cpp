#include "train/trainer.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "train/finished_tree.h"
#include "train/sampling.h"
#include "train/targets.h"

namespace hornbeam {
namespace {

// One code in a byte is kept for missing values.
int32_t max_value_bins(const Params& params) {
  return params.max_bin == 256 ? 255 : static_cast<int32_t>(params.max_bin);
}

double largest_size(std::span<const double> values, std::string_view name) {
  double largest = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) refuse("the ", name, " must be finite");
    largest = std::max(largest, std::abs(value));
  }
  return largest;
}

}  // namespace

Trainer::Trainer(Objective objective, int32_t outputs, std::vector<LabelledTable> sets,
                 const Params& params, TrainerTools tools, Workers& workers)
    : sets_(std::move(sets)),
      params_(params),
      tools_(std::move(tools)),
      problem_(std::make_unique<TrainingProblem>()) {
  check_sets(sets_, objective, outputs, workers);
  set_params(params);
  for (const LabelledTable& set : sets_) {
    Weights weights = normalise_weights(set, workers);
    if (problem_->sets.empty()) {
      problem_->intercepts = best_intercepts(objective, outputs, set.targets, weights, workers);
      units_ = {weights.unit,
                step_unit(objective, set.targets, weights, problem_->intercepts[0], workers),
                light_weight(set.weights), objective != Objective::kSquaredError};
      cuts_ = choose_cuts(set.table, weights.normalised.span(), max_value_bins(params), workers);
    }
    total_weights_.push_back(weights.total);
    problem_->sets.push_back(
        {tools_.bin(set.table, cuts_, workers), set.targets, std::move(weights.normalised)});
  }
  problem_->loss = {objective, outputs, 1 / units_.step};
  const BinnedMatrix& bins = problem_->training_set().bins;
  for (int32_t feature = 0; feature < bins.feature_count(); ++feature) {
    if (bins.features[feature].used_codes() > 1) varying_features_.push_back(feature);
  }
  backend_ = tools_.make_backend(*problem_, workers);

  model_.objective = objective;
  model_.features = bins.feature_count();
  model_.intercepts = problem_->intercepts;
  history_.metric = objective == Objective::kSquaredError ? "rmse" : "log_loss";
  history_.losses.resize(sets_.size() - 1);
}

void Trainer::set_params(const Params& params) {
  params.validate();
  if (params.max_bin != params_.max_bin) refuse("max_bin cannot change once the data is binned");
  if (params.device != params_.device) refuse("a trainer's device cannot change");
  if (params.early_stopping_rounds.word == kNumber && sets_.size() < 2) {
    refuse("early_stopping_rounds needs an evaluation set (eval_set)");
  }
  params_ = params;
  model_.attributes["parameters"] = model_parameters_text(params);
}

void Trainer::resume(Model model, History history) {
  model.validate();
  if (model.objective != model_.objective || model.outputs() != model_.outputs() ||
      model.features != model_.features) {
    refuse("the model to resume has another objective or shape");
  }
  if (history.losses.size() != history_.losses.size() ||
      !std::ranges::all_of(history.losses,
                           [&](const auto& set) { return std::ssize(set) == model.rounds(); })) {
    refuse("the history to resume does not match the model and the evaluation sets");
  }
  model_ = std::move(model);
  history_ = std::move(history);
  history_.best_round = -1;
  if (!history_.losses.empty() && model_.rounds() > 0) {
    const std::vector<double>& watched = history_.losses.back();
    history_.best_round = std::ranges::min_element(watched) - watched.begin();
  }
  set_params(params_);
  scores_match_model_ = false;
}

Fit Trainer::finish() && {
  if (params_.early_stopping_rounds.word == kNumber) model_.keep_rounds(history_.best_round + 1);
  return {std::move(model_), std::move(history_)};
}

bool Trainer::stopped_early() const {
  const auto patience = params_.early_stopping_rounds;
  return patience.word == kNumber && model_.rounds() - 1 - history_.best_round >= patience.number;
}

void Trainer::run(int64_t rounds, Workers& workers) {
  std::vector<RoundPlan> plans;
  for (const int64_t end = model_.rounds() + rounds; model_.rounds() < end && !stopped_early();) {
    plans.resize(std::min(backend_->rounds_per_wait(), end - model_.rounds()));
    for (int64_t i = 0; i < std::ssize(plans); ++i) plans[i] = plan_round(model_.rounds() + i);
    run_plans(plans, units_, workers);
  }
}

void Trainer::run_with(std::span<const double> gradients, std::span<const double> hessians,
                       Workers& workers) {
  const int64_t size = sets_[0].table.rows * model_.outputs();
  if (std::ssize(gradients) != size || std::ssize(hessians) != size) {
    refuse("there must be ", size, " gradients and hessians; got ", gradients.size(), " and ",
           hessians.size());
  }
  if (std::ranges::min(hessians) < 0) refuse("the hessians must not be negative");
  const double gradient_unit = unit_above(largest_size(gradients, "gradients"));
  const double hessian_unit = unit_above(largest_size(hessians, "hessians"));
  std::vector<GradientPair> pairs(size);
  for (int64_t i = 0; i < size; ++i) {
    pairs[i] = {static_cast<float>(gradients[i] / gradient_unit),
                static_cast<float>(hessians[i] / hessian_unit)};
  }
  RoundPlan plan = plan_round(model_.rounds());
  plan.outside_gradients = pairs;
  run_plans({&plan, 1},
            {units_.hessian * hessian_unit, gradient_unit / hessian_unit, units_.light_weight},
            workers);
}

std::vector<double> Trainer::scores(size_t set, Workers& workers) {
  refresh_scores(workers);
  std::vector<double> scores(sets_.at(set).table.rows * model_.outputs());
  backend_->read_scores(set, scores);
  return scores;
}

RoundPlan Trainer::plan_round(int64_t round) const {
  const auto seed = static_cast<uint64_t>(params_.random_state.value_or(0));
  RoundPlan plan;
  plan.row_sample =
      make_row_sample(random_key(seed, Purpose::kRowSample, round), params_.subsample);
  for (int32_t output = 0; output < model_.outputs(); ++output) {
    const uint64_t key =
        random_key(seed, Purpose::kColumnSample, round * model_.outputs() + output);
    plan.features.push_back(sample_features(varying_features_, params_.colsample_bytree, key));
  }
  return plan;
}

void Trainer::run_plans(std::span<const RoundPlan> plans, const Units& units, Workers& workers) {
  refresh_scores(workers);
  const TreeSettings settings = make_tree_settings(params_, units);
  scores_match_model_ = false;
  const std::vector<RoundResult> results = backend_->run(settings, plans, workers);
  for (const RoundResult& result : results) {
    record(result, settings, units);
    // A device may have run past the stop, and those rounds are dropped.
    if (stopped_early() && &result != &results.back()) return;
  }
  scores_match_model_ = true;
}

void Trainer::record(const RoundResult& result, const TreeSettings& settings, const Units& units) {
  std::vector<std::vector<Node>> trees;
  for (const GrownTree& tree : result.trees) {
    trees.push_back(finish_tree(tree, cuts_, settings, units));
    history_.wide_trees += tree.wide ? 1 : 0;
  }
  for (const std::vector<Node>& tree : trees) model_.add_tree(tree);
  if (result.losses.empty()) return;

  for (size_t set = 1; set < sets_.size(); ++set) {
    const double mean =
        total_loss(result.losses[set - 1], sets_[set].table.rows) / total_weights_[set];
    const bool root = model_.objective == Objective::kSquaredError;
    history_.losses[set - 1].push_back(root ? std::sqrt(mean) * units_.step : mean);
  }
  const std::vector<double>& watched = history_.losses.back();
  if (history_.best_round < 0 || watched.back() < watched[history_.best_round]) {
    history_.best_round = model_.rounds() - 1;
  }
}

// Prediction adds leaves in the order that training did, so this restores the very same bits.
void Trainer::refresh_scores(Workers& workers) {
  if (scores_match_model_) return;
  const int64_t outputs = model_.outputs();
  for (size_t set = 0; set < sets_.size(); ++set) {
    const int64_t rows = sets_[set].table.rows;
    std::vector<double> by_row(rows * outputs);
    tools_.predict(model_, sets_[set].table, by_row, workers);
    std::vector<double> by_output(by_row.size());
    for (int64_t i = 0; i < rows * outputs; ++i)
      by_output[i % outputs * rows + i / outputs] = by_row[i];
    backend_->write_scores(set, by_output);
  }
  scores_match_model_ = true;
}

}  // namespace hornbeam
