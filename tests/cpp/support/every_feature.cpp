// Varies a plain problem in every way that the learner allows.
#include <algorithm>
#include <cmath>
#include <limits>

#include "support/draws.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// What the row's target says, on a scale of about one.
double signal_of(const Rows& rows, int64_t row) {
  const double target = rows.targets[row];
  const double typical = std::abs(rows.targets[rows.size() - 1]);
  return std::tanh(typical == 0 || std::abs(std::log10(typical)) < 4 ? target : target / typical);
}

template <class Value>
void add_column(Problem& problem, Value value) {
  for (Rows& rows : problem.sets) {
    std::vector<double> column(rows.size());
    for (int64_t row = 0; row < rows.size(); ++row) column[row] = value(signal_of(rows, row));
    rows.columns.push_back(std::move(column));
  }
}

void add_categories(Problem& problem, Draws& draws) {
  for (int64_t left = draws.between(1, 3); left > 0; --left) {
    const double levels = draws.one_of({2.0, 5.0, 13.0, 31.0, 45.0, 300.0});
    const double missing = draws.one_of({0.0, 0.0, 0.1});
    problem.params.categorical_features.push_back(
        static_cast<double>(problem.sets[0].columns.size()));
    add_column(problem, [&](double signal) {
      const double place = std::clamp(0.5 + 0.25 * signal + 0.2 * draws.normal(), 0.0, 1.0);
      return draws.chance(missing) ? kNan : std::fmod(7 * std::floor(place * levels), levels);
    });
  }
  if (draws.chance(0.3)) problem.params.category_penalty = draws.one_of({0.0, 3.0});
}

void add_sparse_columns(Problem& problem, Draws& draws, double usual = 0) {
  if (draws.chance(0.2) && problem.params.categorical_features.empty()) {
    for (Rows& rows : problem.sets) rows.columns.assign(1, std::vector<double>(rows.size()));
  }
  for (int64_t left = draws.between(1, 40); left > 0; --left) {
    const double density = draws.one_of({0.002, 0.03, 0.06});
    const double missing = draws.one_of({0.0, 0.0, 0.2, 1.0});
    const int64_t style = draws.between(0, 3);
    add_column(problem, [&](double signal) {
      if (!draws.chance(density * (1 + 0.8 * signal))) return usual;
      if (draws.chance(missing)) return kNan;
      const double value = signal + draws.normal();
      return style == 0   ? 1
             : style == 1 ? std::round(value)
             : style == 2 ? value
                          : -std::abs(value);
    });
  }
  for (Rows& rows : problem.sets) {
    std::vector<bool> which(rows.columns.size());
    for (auto&& is_sparse : which) is_sparse = draws.chance(0.9);
    rows.store_sparsely(which);
  }
}

template <class Value>
void change_targets(Problem& problem, Value value) {
  for (Rows& rows : problem.sets) {
    const Rows before = rows;
    for (int64_t row = 0; row < rows.size(); ++row)
      rows.targets[row] = value(signal_of(before, row));
  }
}

void add_target_columns(Problem& problem, int64_t count) {
  for (Rows& rows : problem.sets) {
    for (int64_t i = 0; i < count * rows.size(); ++i) {
      rows.targets.push_back(rows.targets[(i + 1 + i / rows.size()) % rows.size()]);
    }
  }
}

void make_ranking(Problem& problem, Draws& draws) {
  problem.goal = {Task::kRanking};
  problem.params.objective = draws.one_of({"ndcg", "map", "pairwise"});
  if (draws.chance(0.6)) problem.params.ranking_depth = draws.one_of<int64_t>({1, 3, 20, 1000});
  const double grain = draws.one_of({1.0, 1.0, 0.25});
  change_targets(problem, [&](double signal) {
    return std::max(grain * std::round(3 * signal / grain), 0.0);
  });
  const int64_t size = draws.one_of({1, 7, 40, 700});
  const bool mixed = draws.chance(0.5);
  for (Rows& rows : problem.sets) {
    for (int64_t row = 0; row < rows.size(); ++row) {
      rows.queries.push_back(5 - 3 * (mixed ? draws.between(0, rows.size() / size) : row / size));
    }
  }
  if (draws.chance(0.6)) problem.params.eval_metric = {"map@3", "ndcg", "map", "rmse", "ndcg@2"};
}

void vary_regression(Problem& problem, Draws& draws) {
  Params& params = problem.params;
  params.objective = draws.one_of({"squared_error", "absolute_error", "huber", "quantile",
                                   "poisson", "gamma", "tweedie", "logistic"});
  Names metrics{"mae", "mape", "pinball", "rmse"};
  if (params.objective == "quantile")
    params.quantile = draws.one_of<Numbers>({{}, {0.9}, {0.1, 0.5, 0.6}});
  if (params.objective == "huber" && draws.chance(0.5)) params.huber_delta = 0.3;
  if (params.objective == "tweedie") params.tweedie_power = draws.one_of({1.1, 1.5, 1.9});
  if (params.objective == "logistic") {
    change_targets(problem, [](double signal) { return 0.5 + 0.49 * signal; });
    metrics.insert(metrics.end(), {"log_loss", "error"});
  }
  if (problem.loss().link == Link::kLog) {
    const double scale = draws.one_of({1.0, 1.0, 1e-7, 1e9});
    const bool has_zeros = params.objective != "gamma";
    change_targets(problem, [&](double signal) {
      return scale * (has_zeros ? std::floor(std::exp(2 * signal)) : std::exp(2 * signal));
    });
    for (Rows& rows : problem.sets) rows.targets[0] = scale;
    metrics.insert(metrics.end(), {"poisson_deviance", "tweedie_deviance"});
  }
  if (params.quantile.size() < 2 && draws.chance(0.2)) add_target_columns(problem, 2);
  if (params.objective == "logistic" && problem.loss().outputs == 1) metrics.emplace_back("auc");
  if (draws.chance(0.4)) params.eval_metric = metrics;
}

bool has_both_classes(const Rows& rows) {
  double weights[2] = {};
  for (int64_t row = 0; row < rows.size(); ++row) {
    weights[rows.targets[row] > 0 ? 1 : 0] += rows.labelled().weight(row);
  }
  return std::min(weights[0], weights[1]) > 1e-6 * (weights[0] + weights[1]);
}

void vary_classification(Problem& problem, Draws& draws) {
  Params& params = problem.params;
  if (draws.chance(0.3)) params.eval_metric = {"log_loss", "error"};
  if (problem.goal.classes == 2 && draws.chance(0.15)) return add_target_columns(problem, 1);
  if (problem.goal.classes == 2 && std::ranges::all_of(problem.sets, has_both_classes) &&
      draws.chance(0.7)) {
    params.eval_metric = {"average_precision", "error", "auc"};
  }
  params.class_weight.balanced = draws.chance(0.15);
}

void add_constraints(Problem& problem, Draws& draws) {
  Params& params = problem.params;
  const auto columns = std::ssize(problem.sets[0].columns);
  if (draws.chance(0.25)) {
    for (int64_t column = 0; column < columns; ++column) {
      params.monotone_constraints.push_back(draws.one_of({-1.0, 0.0, 1.0}));
    }
    for (const double column : params.categorical_features) {
      params.monotone_constraints[static_cast<size_t>(column)] = 0;
    }
  }
  for (int64_t left = draws.chance(0.2) ? draws.one_of({1, 3, 70}) : 0; left > 0; --left) {
    Numbers& group = params.interaction_constraints.emplace_back();
    for (int64_t members = draws.between(1, 4); members > 0; --members) {
      group.push_back(static_cast<double>(draws.between(0, columns - 1)));
    }
  }
  if (draws.chance(0.2)) params.colsample_bylevel = draws.one_of({0.3, 0.8});
  if (draws.chance(0.2)) params.colsample_bynode = draws.one_of({0.1, 0.6});
  if (draws.chance(0.2)) params.sampling_method = "gradient";
}

void add_margins(Problem& problem, Draws& draws) {
  for (Rows& rows : problem.sets) {
    rows.margins.resize(rows.size() * problem.loss().outputs);
    for (double& margin : rows.margins) margin = 0.3 * draws.normal();
  }
}

void vary_drop_in_ranking(Problem& problem, Draws& draws, const std::string& objective) {
  Params& params = problem.params;
  make_ranking(problem, draws);
  params.objective = objective;
  params.sigmoid_slope = objective == "listwise" ? 1 : draws.one_of({1.0, 1.7});
  for (bool* flag : {&params.divides_by_distance, &params.damps_queries, &params.shares_out_pairs,
                     &params.map_counts_all_relevant, &params.ties_keep_order}) {
    *flag = draws.chance(0.5);
  }
  params.eval_metric = {"ndcg@4", "precision@3", "query_auc", "map", "auc binary"};
  if (objective == "ndcg") {
    change_targets(problem, [](double signal) { return std::round(4 * signal); });
    params.relevance_gains = {0.5, 1, 2, 2, 9};
  } else {
    change_targets(problem, [](double signal) { return signal > 0.5 ? 1 : 0; });
    params.linear_gains = true;
    params.eval_metric.emplace_back("query_precision_area");
  }
}

void vary_drop_in_classes(Problem& problem, Draws& draws, const std::string& objective) {
  Params& params = problem.params;
  problem.goal = {Task::kClassification, 3};
  change_targets(problem, [](double signal) { return std::round(signal + 1); });
  params.eval_metric = {"auc[0]", "misses parameter=2", "auc[1] rival=2", "precision_area[0]"};
  if (objective == "softmax") {
    params.intercept_rule = "mean";
    params.hessian_factor = 0.75;
    return;
  }
  params.eval_metric.emplace_back("cross_entropy floor=1e-15");
  params.balances_labels = draws.chance(0.7);
  params.positive_weight = 2;
  params.sigmoid_slope = draws.one_of({1.0, 0.5});
}

void vary_drop_in_regression(Problem& problem, Draws& draws, const std::string& objective) {
  Params& params = problem.params;
  problem.goal = {Task::kRegression};
  const bool is_binary = objective == "hinge" || objective == "logistic";
  const double grain = draws.one_of({1e-9, 0.5});
  change_targets(problem, [&](double signal) {
    return is_binary ? (signal > 0 ? 1 : 0) : grain * std::round(2 * (signal + 1) / grain);
  });
  params.eval_metric = {"rmsle",
                        "pseudo_huber",
                        "fair parameter=2",
                        "expectile",
                        "mape floor=1",
                        "error_at binary",
                        "cross_entropy binary floor=1e-9"};
  const Loss loss = problem.loss();
  if (has_trait(loss.objective, trait::kDelta)) params.huber_delta = 0.4;
  if (has_levels(loss.objective)) params.quantile = draws.one_of<Numbers>({{0.8}, {0.1, 0.5, 0.6}});
  if (params.quantile.size() < 2 && objective != "expectile" && draws.chance(0.3)) {
    add_target_columns(problem, 1);
  }
  params.eval_metric.emplace_back("precision_area[0] binary");
  params.interpolates_quantiles = loss.has_quantile_leaves();
  if (objective == "logistic") params.link = "softplus";
  if (objective == "outside") params.link = "signed_square";
  if (objective == "smooth_quantile") {
    params.intercept_rule = "ranked_quantile";
  } else if (!loss.has_quantile_leaves()) {
    params.intercept_rule = draws.one_of({"mean", "step_from_mean", "step_from_zero"});
  }
}

}  // namespace

Problem drop_in_loss_problem(uint64_t seed, int64_t most_rows) {
  const Names objectives = {"ndcg",
                            "map",
                            "pairwise",
                            "listwise",
                            "softmax",
                            "one_against_rest",
                            "absolute_error",
                            "quantile",
                            "relative_error",
                            "squared_log",
                            "clipped_error",
                            "pseudo_huber",
                            "fair",
                            "smooth_absolute",
                            "smooth_quantile",
                            "expectile",
                            "hinge",
                            "logistic",
                            "outside"};
  const size_t turn = seed % objectives.size();
  Problem problem = plain_random_problem(seed, most_rows);
  Draws draws(seed + 0xd209);
  if (problem.sets.size() == 1) problem.sets.push_back(problem.sets[0]);
  if (draws.chance(0.2)) add_categories(problem, draws);
  problem.params.allows_any_loss = true;
  problem.params.objective = objectives[turn];
  const auto vary = turn < 4   ? vary_drop_in_ranking
                    : turn < 6 ? vary_drop_in_classes
                               : vary_drop_in_regression;
  vary(problem, draws, objectives[turn]);
  add_constraints(problem, draws);
  if (draws.chance(0.15)) add_margins(problem, draws);
  return problem;
}

Problem random_problem(uint64_t seed, int64_t most_rows) {
  Problem problem = plain_random_problem(seed, most_rows);
  Draws draws(seed + 0x5eed);
  if (draws.chance(0.35)) add_categories(problem, draws);
  if (draws.chance(0.3)) add_sparse_columns(problem, draws);
  if (draws.chance(0.2)) {
    make_ranking(problem, draws);
  } else if (problem.goal.task == Task::kRegression || draws.chance(0.35)) {
    problem.goal = {Task::kRegression};
    vary_regression(problem, draws);
  } else {
    vary_classification(problem, draws);
  }
  add_constraints(problem, draws);
  if (draws.chance(0.15)) add_margins(problem, draws);
  const bool divisible = problem.sets[0].size() > 200 && problem.goal.task == Task::kRegression;
  if (divisible && draws.chance(0.15)) problem.params.validation_fraction = 0.3;
  if (divisible && problem.params.early_stopping_rounds.word == kNone && draws.chance(0.04)) {
    // Large steps of stumps, so that the pilot soon ends.
    problem.params.n_estimators = kAuto;
    problem.params.learning_rate = 1.0;
    problem.params.max_depth = 1;
  }
  return problem;
}

void vary_growth_rules(Params& params, uint64_t seed) {
  Draws draws(seed + 0xd209);
  params.threshold_place = draws.one_of({"next_value", "around_zero"});
  params.min_bin_rows = draws.one_of({1, 3});
  params.scan_order = draws.one_of({"right_first", "left_first", "left_first"});
  params.unseen_missing_is_zero = draws.chance(0.6);
  params.min_estimated_rows = draws.one_of({0, 1, 4, 20});
  params.grows_depth_wise = draws.chance(0.5);
  params.halves_monotone_ranges = draws.chance(0.7);
  params.measures_gain_unclamped = draws.chance(0.5);
  params.retires_columns = draws.chance(0.6);
  params.set_search = draws.one_of({"by_step", "by_smoothed_mean"});
  if (params.min_estimated_rows > 0 || params.retires_columns) {
    params.set_search = "by_smoothed_mean";
  }
  params.max_single_categories = draws.one_of({0, 3, 20});
  params.max_listed_categories = draws.one_of({3, 64});
  params.min_group_rows = draws.one_of({1, 15});
  params.list_smoothing = draws.one_of({0.0, 2.5});
  params.list_lambda = draws.one_of({0.0, 10.0});
  params.needs_split_to_step = draws.chance(0.5);
  if (draws.chance(0.3)) params.positive_subsample = 0.6;
}

Problem drop_in_growth_problem(uint64_t seed, int64_t most_rows) {
  Problem problem = random_problem(seed, most_rows);
  Draws draws(seed + 0xab5e);
  if (draws.chance(0.4)) add_categories(problem, draws);
  // The constraints name columns that add_sparse_columns might remove.
  if (problem.params.interaction_constraints.empty() && draws.chance(0.5)) {
    add_sparse_columns(problem, draws, kNan);
  }
  Numbers& directions = problem.params.monotone_constraints;
  if (!directions.empty()) directions.resize(problem.sets[0].columns.size());
  vary_growth_rules(problem.params, seed);
  return problem;
}

}  // namespace hornbeam::testing
