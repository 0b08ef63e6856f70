#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <set>

#include "support/draws.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

// A few training rows, each repeated with the column on and above each of its thresholds.
void expect_monotone(const Model& model, const Rows& training, int32_t column, double direction) {
  std::set<double> values{-INFINITY, INFINITY};
  for (const Node& node : model.nodes) {
    if (node.feature == column) values.insert(node.threshold);
  }
  Rows rows;
  for (const std::vector<double>& all : training.columns) {
    std::vector<double>& own = rows.columns.emplace_back();
    for (size_t row = 0; row < std::min<size_t>(all.size(), 60); ++row) {
      if (&all == &training.columns[column]) {
        own.insert(own.end(), values.begin(), values.end());
      } else {
        own.insert(own.end(), values.size(), all[row]);
      }
    }
  }
  const std::vector<double> scores = predictions(model, rows.table(), Scale::kRaw);
  for (size_t i = 0; i < scores.size(); ++i) {
    if (i / model.outputs() % values.size() == 0) continue;
    ASSERT_GE(direction * scores[i], direction * scores[i - model.outputs()]) << column;
  }
}

TEST(Constraints, MonotoneOnesHoldExactlyForEveryObjective) {
  std::set<Objective> tested;
  for (uint64_t seed = 0; seed < 250 && !HasFailure(); ++seed) {
    Problem problem = random_problem(seed, 1200);
    Draws draws(seed);
    Numbers& directions = problem.params.monotone_constraints;
    directions.resize(problem.sets[0].columns.size());
    for (double& direction : directions) direction = draws.one_of({-1, 0, 1});
    for (const double column : problem.params.categorical_features) {
      directions[static_cast<size_t>(column)] = 0;
    }
    SCOPED_TRACE(message("seed ", seed, ": ", problem.description()));
    const Model model = problem.fit().model;
    for (int32_t column = 0; column < std::min(model.features, 16); ++column) {
      if (directions[column] == 0 || std::ranges::count(model.nodes, column, &Node::feature) == 0) {
        continue;
      }
      expect_monotone(model, problem.sets[0], column, directions[column]);
      tested.insert(model.objective);
    }
  }
  EXPECT_EQ(tested.size(), size_t{std::popcount(kObjectivesWith<trait::kOffered>)});
}

TEST(Constraints, TrueMonotoneOnesStillLetTheModelFit) {
  Problem problem = make_problem({.rows = 2000, .features = 2}, 1);
  Rows& rows = problem.sets[0];
  for (int64_t row = 0; row < rows.size(); ++row) {
    rows.targets[row] = std::tanh(rows.columns[0][row]) - std::tanh(rows.columns[1][row]);
  }
  problem.params.monotone_constraints = {1, -1};
  for (const char* objective : {"squared_error", "absolute_error", "huber"}) {
    problem.params.objective = objective;
    const auto fitted = predictions(problem.fit().model, rows.table(), Scale::kRaw);
    double error = 0;
    for (int64_t row = 0; row < rows.size(); ++row) {
      error += std::abs(fitted[row] - rows.targets[row]) / 2000;
    }
    EXPECT_LT(error, 0.04) << objective;
  }
}

// The columns above each leaf.
std::vector<std::set<double>> paths_of(std::span<const Node> tree) {
  std::vector<std::set<double>> paths(tree.size());
  for (size_t index = 0; index < tree.size(); ++index) {
    if (tree[index].is_leaf()) continue;
    paths[index].insert(tree[index].feature);
    paths[tree[index].left] = paths[tree[index].left + 1] = std::move(paths[index]);
    paths[index].clear();
  }
  return paths;
}

TEST(Constraints, EveryPathLiesInOneInteractionGroup) {
  int64_t mixed_paths = 0;
  for (uint64_t seed = 0; seed < 150; ++seed) {
    Problem problem = random_problem(seed, 1200);
    Draws draws(seed);
    std::vector<std::set<double>> groups(draws.one_of({1, 2, 5, 40, 256}));
    problem.params.interaction_constraints.clear();
    for (std::set<double>& group : groups) {
      for (int64_t left = draws.between(1, 4); left > 0; --left) {
        group.insert(
            static_cast<double>(draws.between(0, std::ssize(problem.sets[0].columns) - 1)));
      }
      problem.params.interaction_constraints.emplace_back(group.begin(), group.end());
    }
    const Model model = problem.fit().model;
    for (int64_t tree = 0; tree < model.trees(); ++tree) {
      for (const std::set<double>& path : paths_of(model.tree(tree))) {
        if (path.size() < 2) continue;
        ++mixed_paths;
        ASSERT_TRUE(std::ranges::any_of(
            groups,
            [&](const std::set<double>& group) { return std::ranges::includes(group, path); }))
            << "seed " << seed;
      }
    }
  }
  EXPECT_GT(mixed_paths, 3000);
}

}  // namespace
}  // namespace hornbeam::testing
