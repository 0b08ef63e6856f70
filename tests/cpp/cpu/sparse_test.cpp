#include <gtest/gtest.h>

#include <cmath>

#include "support/draws.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

void store(Problem& problem, bool sparsely) {
  for (Rows& rows : problem.sets) rows.store_sparsely(std::vector(rows.columns.size(), sparsely));
}

Fit expect_dense_model(Problem problem) {
  SCOPED_TRACE(problem.description());
  store(problem, false);
  problem.params.n_jobs = 1;
  Fit dense = problem.fit();
  store(problem, true);
  for (const int64_t threads : {1, 3}) {
    problem.params.n_jobs = threads;
    EXPECT_TRUE(fingerprint(problem.fit()) == fingerprint(dense)) << threads << " threads";
  }
  return dense;
}

// Most values become zero, except where the row's target is large.
void thin_out(Problem& problem, Draws& draws) {
  for (size_t column = 0; column < problem.sets[0].columns.size(); ++column) {
    const double density = draws.one_of({0.0003, 0.01, 0.04, 0.04});
    for (Rows& rows : problem.sets) {
      for (int64_t row = 0; row < rows.size(); ++row) {
        const double lift = rows.targets[row] > 0.5 ? 1.5 : 1;
        if (!draws.chance(density * lift)) rows.columns[column][row] = row % 2 == 0 ? 0.0 : -0.0;
      }
    }
  }
}

TEST(Sparse, GivesTheDenseModelWithEveryFeature) {
  int64_t wide_trees = 0;
  int64_t nodes = 0;
  for (uint64_t seed = 0; seed < 250 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = random_problem(seed, 3000);
    Draws draws(seed);
    if (seed % 5 != 0) thin_out(problem, draws);
    const Fit fit = expect_dense_model(problem);
    wide_trees += fit.history.wide_trees;
    nodes += std::ssize(fit.model.nodes);
  }
  EXPECT_GT(wide_trees, 100);
  EXPECT_GT(nodes, 10000);
}

TEST(Sparse, GivesTheDenseModelUnderTheDropInsRules) {
  for (uint64_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = drop_in_growth_problem(seed, 3000);
    Draws draws(seed);
    if (seed % 3 == 0) thin_out(problem, draws);
    expect_dense_model(problem);
  }
}

TEST(Sparse, GivesTheDenseModelWhereCutsComeFromASample) {
  Problem problem =
      make_problem({.rows = 70000, .features = 14, .evaluation_sets = 1, .untidy = true}, 5);
  Draws draws(0);
  thin_out(problem, draws);
  Rows& rows = problem.sets[0];
  for (int64_t row = 0; row < rows.size(); ++row) {
    rows.columns[0][row] = row % 16 == 0 ? rows.targets[row] + draws.normal() : 0;
    rows.columns[1][row] = row % 20000 == 7 ? 0 : 1 + static_cast<double>(row % 3);
    rows.targets[row] += rows.columns[1][row] == 0 ? 100 : 0;
  }
  problem.params.n_estimators = 2;
  problem.params.max_leaves = 200;
  for (const int64_t max_bin : {4, 256, 400}) {
    problem.params.max_bin = max_bin;
    expect_dense_model(problem);
  }
  for (int64_t row = 0; row < rows.size(); ++row) {
    rows.weights.push_back(row % 7 == 1 ? 0 : row % 5 == 0 ? 1e8 : 1);
  }
  EXPECT_GT(expect_dense_model(problem).history.wide_trees, 0);
  problem.params.validation_fraction = 0.1;
  expect_dense_model(problem);
}

// Long lists of cells, from which small children's short ones are subtracted.
TEST(Sparse, GivesTheDenseModelOnManyColumns) {
  Problem problem = make_problem({.rows = 3000, .features = 600, .classes = 2, .untidy = true}, 2);
  Draws draws(0);
  thin_out(problem, draws);
  problem.params.n_estimators = 3;
  problem.params.max_depth = 30;
  problem.params.reg_lambda = 0.0;
  EXPECT_GT(expect_dense_model(problem).model.nodes.size(), 300U);
}

}  // namespace
}  // namespace hornbeam::testing
