#include "train/trainer.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "train/checks.h"
#include "train/finished_tree.h"
#include "train/layouts.h"
#include "train/sampling.h"

namespace hornbeam {
namespace {

std::shared_ptr<const Prepared> prepare(const Goal& goal, std::vector<LabelledTable> sets,
                                        const Params& params, const TrainerTools& tools,
                                        Workers& workers) {
  if (sets.empty()) refuse("there is no training set");
  params.validate();
  check_sets(sets, choose_loss(goal, sets[0].target_columns, params), params, workers);
  return std::make_shared<Prepared>(goal, std::move(sets), params, false, tools, workers);
}

}  // namespace

Trainer::Trainer(std::shared_ptr<const Prepared> data, const Params& params, TrainerTools tools,
                 Workers& workers, OutsideFunctions outside)
    : data_(std::move(data)),
      params_(params),
      tools_(std::move(tools)),
      outside_(std::move(outside)),
      features_(data_->features()),
      placement_(tools_.placement),
      scores_match_model_(std::ranges::all_of(
          sets(), [](const LabelledTable& set) { return set.margins.empty(); })),
      model_(data_->empty_model()) {
  check_round_params(params, sets().size());
  backend_ = tools_.make_backend(data_->problem(), workers);
  features_.attach(model_);
  history_.metrics = data_->evaluation().names();
  history_.rises = outside_.metric ? outside_.metric_rises : data_->evaluation().last_rises();
  if (outside_.metric) history_.metrics.push_back(outside_.metric_name);
  for (size_t set = 1; outside_.metric && set < sets().size(); ++set) {
    whole_sets_.emplace_back(sets()[set], workers.cluster());
  }
  history_.values.assign(sets().size() - 1,
                         std::vector<std::vector<double>>(history_.metrics.size()));
}

Trainer::Trainer(const Goal& goal, std::vector<LabelledTable> sets, const Params& params,
                 const TrainerTools& tools, Workers& workers)
    : Trainer(prepare(goal, std::move(sets), params, tools, workers), params, tools, workers) {}

// Calls use() with the model's scores on the back end, and again if a device loses them.
template <class Use>
auto Trainer::with_scores(int64_t rounds, Workers& workers, Use use) {
  drop_rounds_ahead();
  for (;;) {
    try {
      backend_->expect(
          {make_tree_settings(params_, units()), likely_rounds(rounds), needs_scores()}, workers);
      refresh_scores(workers);
      return use();
    } catch (const ScoresLost&) {
      scores_match_model_ = false;
    }
  }
}

bool Trainer::needs_scores() const {
  return outside_.objective || blending_ || blends_rounds(params_) ||
         (outside_.metric && sets().size() > 1);
}

// A run that stops early is as likely as not to go as far again.
int64_t Trainer::likely_rounds(int64_t most) const {
  const auto patience = params_.early_stopping_rounds;
  const int64_t done = model_.rounds() - history_.first_round;
  return later_rounds_ +
         (patience.word == kNumber ? std::min(most, std::max(patience.number, done)) : most);
}

void Trainer::set_params(const Params& params) {
  params.validate();
  check_round_params(params, sets().size());
  for (const Parameter& row : all_parameters()) {
    if (row.affects != Affects::kRound && row.get(params) != row.get(params_)) {
      refuse(row.name, " cannot change during a fit");
    }
  }
  params_ = params;
  drop_rounds_ahead();
}

void Trainer::resume(Model model, Workers& workers) {
  model.validate();
  if (model.task != model_.task || model.link() != model_.link()) {
    refuse("a model with the objective \"", facts_of(model.objective).name,
           "\" cannot be continued with \"", facts_of(model_.objective).name, '"');
  }
  if (model.outputs() != model_.outputs() || model.features != model_.features) {
    refuse("the model to continue has ", model.features, " columns and ", model.outputs(),
           " output(s), but the data has ", model_.features, " and ", model_.outputs());
  }
  model.objective = model_.objective;
  if (params_.averages_rounds) rebase_forest(model, data_->empty_model().intercepts);
  model_ = std::move(model);
  features_.attach(model_);
  scores_match_model_ = false;
  ahead_.results.clear();
  blending_.reset();
  latest_.reset();
  for (auto& set : history_.values) {
    for (auto& curve : set) curve.clear();
  }
  history_.first_round = model_.rounds();
  history_.best_round = -1;
  if (sets().size() < 2 || model_.rounds() == 0) return;
  history_.note(model_.rounds() - 1, measure(workers).back().back());
}

Trainer::Readings Trainer::measure(Workers& workers) {
  if (latest_) return *latest_;
  // A round that takes no step changes no score, and so measures the model as it is.
  const RoundPlan idle = plan(0);
  TreeSettings settings = make_tree_settings(params_, units());
  settings.leaf_factor = 0;
  return latest_.emplace(with_scores(1, workers, [&] {
    scores_match_model_ = false;
    const RoundResult result = backend_->run(settings, {&idle, 1}, workers).front();
    scores_match_model_ = true;
    return readings(result, workers.cluster());
  }));
}

bool Trainer::stopped_early() const {
  const auto patience = params_.early_stopping_rounds;
  return patience.word == kNumber && model_.rounds() - 1 - history_.best_round >= patience.number;
}

int64_t Trainer::useful_rounds() const {
  return params_.early_stopping_rounds.word == kNumber ? history_.best_round + 1 : model_.rounds();
}

void Trainer::run(int64_t rounds, Workers& workers, const AfterRound& after_round) {
  for (const int64_t end = model_.rounds() + rounds; model_.rounds() < end && !stopped_early();) {
    step(end - model_.rounds(), workers);
    if (after_round && after_round()) return;
  }
}

void Trainer::step(int64_t rounds_left, Workers& workers) {
  if (!ahead_.results.empty()) return record_next(workers);
  with_scores(rounds_left, workers, [&] {
    outside_.objective ? run_outside_objective(workers) : run_ahead(rounds_left, workers);
  });
}

void Trainer::run_ahead(int64_t rounds_left, Workers& workers) {
  const bool singly = ahead_.were_dropped || needs_scores();
  std::vector<RoundPlan> plans(std::min(singly ? 1 : backend_->rounds_per_wait(), rounds_left));
  for (int64_t i = 0; i < std::ssize(plans); ++i) plans[i] = plan(model_.rounds() + i);
  run_plans(plans, units(), workers);
}

void Trainer::drop_rounds_ahead() {
  ahead_.were_dropped |= !ahead_.results.empty();
  ahead_.results.clear();
}

RoundPlan Trainer::plan(int64_t round) const {
  return plan_round(data_->problem(), data_->varying_columns(), params_, round);
}

void Trainer::run_outside_objective(Workers& workers) {
  auto& [scores, gradients, hessians, pairs] = outside_derivatives_;
  for (auto* values : {&scores, &gradients, &hessians})
    values->resize(sets()[0].table.rows * model_.outputs());
  backend_->read_scores(0, scores);
  if (!scores.empty()) outside_.objective(sets()[0], scores, gradients, hessians);
  run_derivatives(gradients, hessians, workers);
}

void Trainer::run_with(std::span<const double> gradients, std::span<const double> hessians,
                       Workers& workers) {
  with_scores(1, workers, [&] { run_derivatives(gradients, hessians, workers); });
}

void Trainer::run_derivatives(std::span<const double> gradients, std::span<const double> hessians,
                              Workers& workers) {
  if (data_->problem().loss.has_quantile_leaves()) {
    refuse("the objective \"", facts_of(model_.objective).name, "\" takes no outside derivatives");
  }
  const int64_t size = sets()[0].table.rows * model_.outputs();
  if (std::ssize(gradients) != size || std::ssize(hessians) != size) {
    refuse("there must be ", size, " gradients and hessians; got ", gradients.size(), " and ",
           hessians.size());
  }
  const Derivatives<double> unit = outside_derivatives_.normalise(gradients, hessians, workers);
  RoundPlan round = plan(model_.rounds());
  round.outside_gradients = outside_derivatives_.pairs;
  const Units scaled{units().hessian * unit.hessian, unit.gradient / unit.hessian,
                     units().light_weight};
  run_plans({&round, 1}, scaled, workers);
}

std::vector<double> Trainer::scores(size_t set, Workers& workers) {
  if (blending_) return blending_->scores(set);
  return with_scores(0, workers, [&] { return read_scores(set); });
}

std::vector<double> Trainer::scores_to_learn_from(Workers& workers) {
  if (!blends_rounds(params_)) return scores(0, workers);
  with_scores(0, workers, [&] { plan_blend(workers); });
  return blending_->starting_scores(0);
}

std::vector<std::vector<double>> Trainer::read_all_scores() {
  std::vector<std::vector<double>> all;
  for (size_t set = 0; set < sets().size(); ++set) all.push_back(read_scores(set));
  return all;
}

std::vector<double> Trainer::read_scores(size_t set) {
  std::vector<double> scores(sets().at(set).table.rows * model_.outputs());
  backend_->read_scores(set, scores);
  return scores;
}

// Adds the first of these rounds to the model, and leaves the others ahead.
void Trainer::run_plans(std::span<const RoundPlan> plans, const Units& units, Workers& workers) {
  ahead_.settings = make_tree_settings(params_, units);
  ahead_.units = units;
  if (blending_ || blends_rounds(params_)) plan_blend(workers);
  scores_match_model_ = false;
  if (blending_) {
    ahead_.settings.leaf_factor *= blending_->new_weight();
    for (size_t set = 0; set < sets().size(); ++set) {
      backend_->write_scores(set, blending_->starting_scores(set));
    }
  }
  const Stopwatch watch;
  std::vector<RoundResult> results = backend_->run(ahead_.settings, plans, workers);
  ahead_.seconds = watch.seconds();
  report_.times.add(backend_->take_times());
  backend_->describe(placement_);
  auto scores_after = blending_ ? read_all_scores() : std::vector<std::vector<double>>();
  std::ranges::move(results, std::back_inserter(ahead_.results));
  record_next(workers);
  if (!blending_) return;
  blending_->finish_round(model_, std::move(scores_after));
  scores_match_model_ = false;
}

void Trainer::plan_blend(Workers& workers) {
  if (!blending_) blending_.emplace(read_all_scores(), model_.rounds());
  blending_->plan_round(model_, params_, [&](const Model& part, size_t set) {
    return predict(part, set, {}, workers);
  });
}

void Trainer::record_next(Workers& workers) {
  // If this throws, the later rounds are of no use either.
  std::deque<RoundResult> results = std::move(ahead_.results);
  ahead_.results.clear();
  const RoundResult& result = results.front();
  Readings values = readings(result, workers.cluster());
  add_round(model_, result.trees, features_, ahead_.settings, ahead_.units);
  history_.wide_trees += std::ranges::count(result.trees, true, &GrownTree::wide);
  for (size_t set = 0; set < values.size(); ++set) {
    for (size_t metric = 0; metric < values[set].size(); ++metric) {
      history_.values[set][metric].push_back(values[set][metric]);
    }
  }
  if (!values.empty()) history_.note(model_.rounds() - 1, values.back().back());
  latest_ = std::move(values);
  report_.add_round(placement_, model_.rounds() - 1, std::exchange(ahead_.seconds, 0));
  results.pop_front();
  scores_match_model_ = results.empty();
  ahead_.results = std::move(results);
}

Trainer::Readings Trainer::readings(const RoundResult& result, const Cluster& cluster) {
  Readings all(sets().size() - 1);
  for (size_t set = 1; set < sets().size(); ++set) {
    std::vector<double>& values = all[set - 1];
    for (size_t metric = 0; metric < data_->problem().metrics.size(); ++metric) {
      values.push_back(data_->evaluation().value(set - 1, metric, result));
    }
    if (!outside_.metric) continue;
    std::vector<double> predictions = read_scores(set);
    respond_in_place(model_.link(), model_.outputs(), {1, sets()[set].table.rows}, predictions);
    const WholeSet& whole = whole_sets_[set - 1];
    predictions = whole.gather(std::move(predictions), model_.outputs(), cluster);
    values.push_back(outside_.metric(whole.labels(), predictions));
    if (std::isnan(values.back())) {
      refuse("the eval_metric \"", outside_.metric_name, "\" gave NaN");
    }
  }
  return all;
}

RowVector<double> Trainer::predict(const Model& model, size_t set, std::span<const double> margins,
                                   Workers& workers) const {
  const Table inputs = features_.model_inputs(model, sets()[set].table, set == 0);
  return predict_set(model, inputs, margins, Scale::kRaw, tools_, workers);
}

// Prediction adds leaves in the order that training did, so this restores the very same bits.
void Trainer::refresh_scores(Workers& workers) {
  if (scores_match_model_) return;
  for (size_t set = 0; set < sets().size(); ++set) {
    const std::span<const double> margins = sets()[set].margins;
    if (blending_) {
      backend_->write_scores(set, blending_->scores(set));
    } else if (model_.trees() == 0 && !margins.empty()) {
      backend_->write_scores(set, margins);
    } else {
      backend_->write_scores(set, predict(model_, set, margins, workers));
    }
  }
  scores_match_model_ = true;
}

}  // namespace hornbeam
