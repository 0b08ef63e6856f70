#include "train/hold_out.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <set>

#include "support/problems.h"

namespace hornbeam::testing {
namespace {

TEST(HoldOut, TakesTheShareOfEachClassAndFoldsDoNotMeet) {
  Workers workers(2);
  Problem problem = make_problem({.rows = 2000, .features = 1, .classes = 5}, 1);
  Rows& rows = problem.sets[0];
  std::vector<double> sizes(5);
  for (int64_t row = 0; row < rows.size(); ++row) {
    rows.targets[row] = row == 1 ? 4 : row < 4 ? 3 : row < 30 ? 2 : row < 500 ? 1 : 0;
    rows.weights.push_back(row % 10 == 0 ? 0 : 1);
    sizes[static_cast<size_t>(rows.targets[row])] += rows.weights[row];
  }
  std::set<uint32_t> ever_held;
  for (int32_t fold = 0; fold < 4; ++fold) {
    const Division division = divide_rows(rows.labelled(), problem.goal, {0.25, fold, 7}, workers);
    EXPECT_EQ(division.kept.size() + division.held_out.size(), 1800U);
    for (const uint32_t row : division.held_out) EXPECT_TRUE(ever_held.insert(row).second);
    for (int label = 0; label < 5; ++label) {
      const auto held = std::ranges::count(rows.picked(division.held_out).targets, label);
      EXPECT_NEAR(static_cast<double>(held), sizes[label] / 4, 0.99);
      EXPECT_GT(std::ranges::count(rows.picked(division.kept).targets, label), 0);
    }
  }
  EXPECT_EQ(ever_held.size(), 1799U);  // A class's only row always stays.
  EXPECT_NE(divide_rows(rows.labelled(), problem.goal, {0.25, 0, 7}, workers).kept,
            divide_rows(rows.labelled(), problem.goal, {0.25, 0, 8}, workers).kept);
}

TEST(HoldOut, KeepsQueriesWhole) {
  Workers workers(2);
  Rows rows = make_problem({.rows = 1000, .features = 1}, 1).sets[0];
  for (int64_t row = 0; row < rows.size(); ++row) rows.queries.push_back(row * 7 % 50 - 20);
  const Division division = divide_rows(rows.labelled(), {Task::kRanking}, {0.2, 0, 0}, workers);
  std::map<int64_t, int> held;
  for (const uint32_t row : division.held_out) ++held[rows.queries[row]];
  EXPECT_EQ(held.size(), 10U);
  for (const auto& [query, count] : held) EXPECT_EQ(count, 20);
  EXPECT_EQ(division.kept.size(), 800U);
}

TEST(HoldOut, EqualsAFitOnCopiesOfTheTwoParts) {
  Workers workers(2);
  for (uint64_t seed = 0; seed < 120; ++seed) {
    Problem problem = random_problem(seed, 1500);
    problem.params.class_weight = {};
    problem.params.eval_metric.clear();
    problem.params.validation_fraction = 0.4;
    const Rows& rows = problem.sets[0];
    const Division division = divide_rows(
        rows.labelled(), problem.goal,
        {0.4, 0, static_cast<uint64_t>(problem.params.random_state.value_or(0))}, workers);
    if (division.held_out.size() < 20) continue;
    Problem copied = problem;
    copied.params.validation_fraction = kNone;
    copied.sets[0] = rows.picked(division.kept);
    copied.sets.push_back(rows.picked(division.held_out));
    const Fit fit = problem.fit();
    Fit expected = copied.fit();
    expected.model.attributes = fit.model.attributes;
    EXPECT_TRUE(fingerprint(fit) == fingerprint(expected)) << seed << ": " << problem.description();
  }
}

TEST(HoldOut, LeavesAPositiveTargetToTrainOn) {
  Problem problem = make_problem({.rows = 60, .features = 1}, 1);
  problem.params.objective = "poisson";
  problem.params.n_estimators = kAuto;
  problem.params.learning_rate = 1.0;
  for (size_t row = 0; row < 6; ++row) {
    problem.sets[0].targets.assign(60, 0);
    problem.sets[0].targets[row] = 1;
    EXPECT_NO_THROW(problem.fit());
  }
}

}  // namespace
}  // namespace hornbeam::testing
