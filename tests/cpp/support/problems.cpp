#include "support/problems.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/draws.h"
#include "train/checks.h"

namespace hornbeam::testing {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

enum class Kind {
  kSmooth,
  kFewValues,
  kFlag,
  kMostlyZero,
  kConstant,
  kCopy,
  kInfinite,
  kDate,
  kOneHot
};

struct Recipe {
  Kind kind = Kind::kSmooth;
  double levels = 0;
  double missing = 0;
  double level = 0;  // For kOneHot: the level of a category that the row shares between columns.
};

double observe(const Recipe& recipe, double hidden, double previous, double category) {
  switch (recipe.kind) {
    case Kind::kSmooth:
      return hidden;
    case Kind::kFewValues:
      return std::round(std::clamp(hidden, -2.0, 2.0) * recipe.levels / 4);
    case Kind::kFlag:
      return hidden > 0.8 ? 1 : 0;
    case Kind::kMostlyZero:
      return std::abs(hidden) > 1.3 ? hidden : 0;
    case Kind::kConstant:
      return 3;
    case Kind::kCopy:
      return previous;
    case Kind::kInfinite:
      return std::abs(hidden) > 1.8 ? hidden * kInfinity : hidden;
    case Kind::kDate:
      return 20240101 + std::round(hidden * 20);
    case Kind::kOneHot:
      if (category != recipe.level) return recipe.levels > 10 ? kNan : 0;
      return recipe.levels == 2 ? 1 : std::round(hidden);
  }
  return kNan;
}

Rows make_rows(int64_t count, const std::vector<Recipe>& recipes, int32_t classes, Draws& draws) {
  Rows rows;
  rows.columns.resize(recipes.size());
  for (int64_t row = 0; row < count; ++row) {
    double signal = 0.5 * draws.normal();
    const auto category = static_cast<double>(draws.between(0, std::ssize(recipes)));
    signal += std::sin(category);
    double last_hidden = 1;
    double previous = 0;
    for (size_t f = 0; f < recipes.size(); ++f) {
      const double hidden = draws.normal();
      // Gaps say something about the value, so that both directions for them get chosen.
      const bool missing =
          draws.chance(recipes[f].missing * ((hidden > 0) == (f % 2 == 0) ? 2 : 0.3));
      previous = missing ? kNan : observe(recipes[f], hidden, previous, category);
      rows.columns[f].push_back(previous);
      signal += (std::sin(1.5 * hidden) + 0.5 * hidden * last_hidden) /
                std::sqrt(1.0 + static_cast<double>(f));
      last_hidden = hidden;
    }
    const double level = std::floor((0.5 + signal / 4) * classes);
    rows.targets.push_back(classes == 0 ? signal : std::clamp(level, 0.0, classes - 1.0));
  }
  return rows;
}

void add_weights(Rows& rows, int64_t style, Draws& draws) {
  for (int64_t row = 0; row < rows.size(); ++row) {
    if (style == 0) rows.weights.push_back(static_cast<double>(draws.between(row == 0 ? 1 : 0, 3)));
    if (style == 1) rows.weights.push_back(std::exp(2 * draws.normal()));
    if (style == 2) rows.weights.push_back(draws.chance(0.2) ? 1e8 : 1);
    if (style == 3) rows.weights.push_back(0.003);
  }
}

Params random_params(Draws& draws, bool has_evaluation_set) {
  Params params;
  params.n_estimators = draws.between(1, 6);
  params.learning_rate = draws.one_of({0.1, 0.5, 1.0});
  params.max_depth = draws.between(1, 8);
  if (draws.chance(0.4)) params.max_leaves = draws.between(2, 60);
  if (draws.chance(0.2)) params.max_depth = kNone;
  if (draws.chance(0.4)) params.min_child_weight = draws.one_of({0.0, 0.5, 3.0});
  if (draws.chance(0.3)) params.min_samples_leaf = draws.between(2, 30);
  if (draws.chance(0.2)) params.min_split_gain = draws.one_of({0.01, 1.0});
  if (draws.chance(0.4)) params.reg_lambda = draws.one_of({0.0, 0.1, 25.0});
  if (draws.chance(0.25)) params.reg_alpha = draws.one_of({0.05, 2.0});
  if (draws.chance(0.2)) params.max_delta_step = draws.one_of({0.0, 0.1, 1.0});
  if (draws.chance(0.4)) params.max_bin = draws.one_of<int64_t>({2, 7, 16, 63, 255, 257, 1000});
  if (draws.chance(0.3)) params.subsample = draws.one_of({0.05, 0.5, 0.9});
  if (draws.chance(0.3)) params.colsample_bytree = draws.one_of({0.1, 0.5, 0.8});
  if (has_evaluation_set && draws.chance(0.5)) {
    params.early_stopping_rounds = draws.between(1, 2);
    params.n_estimators.number += 3;
  }
  params.random_state = draws.between(0, 1000);
  return params;
}

}  // namespace

void Rows::store_sparsely(const std::vector<bool>& which) {
  stored_.assign(columns.size(), {});
  for (size_t f = 0; f < columns.size(); ++f) {
    stored_[f].is_used = which[f];
    const auto is_missing = [](double value) { return std::isnan(value); };
    stored_[f].absent_is_missing =
        std::ranges::count_if(columns[f], is_missing) > std::ranges::count(columns[f], 0.0);
    for (int32_t row = 0; which[f] && row < size(); ++row) {
      const bool is_usual =
          stored_[f].absent_is_missing ? is_missing(columns[f][row]) : columns[f][row] == 0;
      if (is_usual && row % 97 != 3) continue;  // A few are stored all the same.
      stored_[f].rows.push_back(row);
      stored_[f].values.push_back(columns[f][row]);
    }
  }
}

Rows Rows::picked(std::span<const uint32_t> rows) const {
  const auto pick = [&]<class T>(const std::vector<T>& values) {
    std::vector<T> some;
    for (size_t first = 0; first < values.size(); first += size()) {
      for (const uint32_t row : rows) some.push_back(values[first + row]);
    }
    return some;
  };
  Rows part;
  for (const auto& column : columns) part.columns.push_back(pick(column));
  part.targets = pick(targets);
  part.weights = pick(weights);
  part.margins = pick(margins);
  part.queries = pick(queries);
  part.numbers = numbers.empty() ? std::vector(rows.begin(), rows.end()) : pick(numbers);
  std::vector<bool> sparse;
  for (const Stored& column : stored_) sparse.push_back(column.is_used);
  if (!sparse.empty()) part.store_sparsely(sparse);
  return part;
}

Table Rows::table() const {
  Table table{size(), {}};
  for (size_t f = 0; f < columns.size(); ++f) {
    const bool sparse = f < stored_.size() && stored_[f].is_used;
    const std::vector<double>& values = sparse ? stored_[f].values : columns[f];
    table.columns.push_back({reinterpret_cast<const std::byte*>(values.data()), sizeof(double),
                             ElementType::kFloat64, sparse});
    if (!sparse) continue;
    table.columns.back().stored_rows = stored_[f].rows;
    table.columns.back().absent_is_missing = stored_[f].absent_is_missing;
  }
  return table;
}

LabelledTable Rows::labelled() const {
  const auto target_columns =
      static_cast<int32_t>(std::ssize(targets) / std::max<int64_t>(size(), 1));
  return {table(), targets, weights, margins, queries, std::max(target_columns, 1), {numbers}};
}

Loss Problem::loss() const { return choose_loss(goal, sets[0].labelled().target_columns, params); }

std::vector<LabelledTable> Problem::labelled() const {
  std::vector<LabelledTable> tables;
  for (const Rows& rows : sets) tables.push_back(rows.labelled());
  return tables;
}

std::string Problem::description() const {
  std::string text = model_parameters_text(params);
  std::ranges::replace(text, '\n', ' ');
  return message(sets[0].size(), " x ", sets[0].columns.size(), ", ", loss().outputs, " outputs, ",
                 sets[0].margins.empty() ? "" : "margins, ",
                 sets[0].weights.empty() ? "" : "weighted, ", text);
}

Problem make_problem(const Shape& shape, uint64_t seed) {
  Draws draws(seed);
  std::vector<Recipe> recipes(shape.features);
  const bool one_hot = shape.untidy && draws.chance(0.4);
  for (Recipe& recipe : recipes) {
    if (!shape.untidy) continue;
    if (draws.chance(0.7)) recipe.kind = static_cast<Kind>(draws.between(0, 7));
    recipe.levels = draws.one_of({2.0, 4.0, 14.0, 60.0});
    recipe.missing = draws.one_of({0.0, 0.0, 0.002, 0.2});
    if (one_hot && draws.chance(0.6)) {
      recipe = {Kind::kOneHot, recipe.levels, 0, static_cast<double>(&recipe - recipes.data())};
    }
  }
  Problem problem;
  problem.goal = {shape.classes == 0 ? Task::kRegression : Task::kClassification, shape.classes};
  problem.params.n_estimators = 100;
  problem.params.device = "cpu";
  problem.sets.push_back(make_rows(shape.rows, recipes, shape.classes, draws));
  for (int32_t set = 0; set < shape.evaluation_sets; ++set) {
    problem.sets.push_back(make_rows(1 + shape.rows / (2 + set), recipes, shape.classes, draws));
  }
  return problem;
}

Problem plain_random_problem(uint64_t seed, int64_t most_rows) {
  Draws draws(~seed);
  Shape shape;
  shape.rows = draws.between(1, draws.chance(0.15) ? 40 : most_rows);
  shape.features = static_cast<int32_t>(draws.between(1, draws.chance(0.15) ? 80 : 12));
  shape.classes = draws.one_of({0, 0, 2, 2, 3, 5});
  shape.evaluation_sets = draws.one_of({0, 1, 1, 2});
  shape.untidy = draws.chance(0.8);
  Problem problem = make_problem(shape, seed);
  const int64_t weight_style = draws.between(0, 9);
  const double scale = draws.one_of({1.0, 1.0, 1.0, 1e-12, 1e30});
  for (Rows& rows : problem.sets) {
    add_weights(rows, weight_style, draws);
    if (shape.classes != 0) continue;
    for (double& target : rows.targets) target *= scale;
    if (draws.chance(0.2)) rows.targets[0] = 1e9 * scale;
  }
  problem.params = random_params(draws, shape.evaluation_sets > 0);
  problem.params.device = "cpu";
  return problem;
}

std::vector<double> predictions(const Model& model, const Table& table, Scale scale,
                                const Params& params) {
  std::vector<double> values(table.rows * model.outputs());
  Ensemble(model).predict(table, scale, params, values);
  return values;
}

std::string fingerprint(const Fit& fit) {
  std::string bytes = model_to_bytes(fit.model);
  const auto append = [&](const std::vector<std::vector<double>>& lines) {
    for (const auto& line : lines) {
      bytes.append(reinterpret_cast<const char*>(line.data()), line.size() * sizeof(double));
    }
  };
  for (const auto& curves : fit.history.values) append(curves);
  auto held_out = fit.held_out.predictions;
  for (auto& output : held_out) std::ranges::sort(output);
  append(held_out);
  return bytes + message(' ', fit.history.best_round, ' ', fit.history.wide_trees);
}

}  // namespace hornbeam::testing
