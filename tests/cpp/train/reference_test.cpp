#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <cmath>

#include "reference/plain_boosting.h"
#include "reference/tree_audit.h"

namespace hornbeam::testing {
namespace {

struct Trained {
  Cuts cuts;
  Model model;
  History history;
  std::vector<bool> wide_rounds;
};

Trained train_with_cuts(const Problem& problem) {
  Workers workers(2);
  Trainer trainer =
      make_trainer(problem.objective, problem.outputs, problem.labelled(), problem.params, workers);
  std::vector<bool> wide_rounds;
  for (int64_t round = 0; round < problem.params.n_estimators; ++round) {
    const int64_t before = trainer.history().wide_trees;
    trainer.run(1, workers);
    wide_rounds.push_back(trainer.history().wide_trees == before + problem.outputs);
  }
  return {trainer.cuts(), trainer.model(), trainer.history(), wide_rounds};
}

TEST(Reference, AgreesOnEverySplitLeafAndLoss) {
  reference::Audit audit;
  int64_t wide_trees = 0;
  for (uint64_t seed = 0; seed < 250 && !HasFailure(); ++seed) {
    const Problem problem = random_problem(seed, seed % 5 == 0 ? 6000 : 800);
    SCOPED_TRACE(message("seed ", seed, ": ", problem.description()));
    const Trained trained = train_with_cuts(problem);
    reference::audit_model(problem, trained.cuts, trained.model, trained.wide_rounds, audit);
    wide_trees += trained.history.wide_trees;
    for (size_t set = 1; set < problem.sets.size(); ++set) {
      for (int64_t round = 0; round < trained.model.rounds(); ++round) {
        const double expected = reference::metric(trained.model, problem.sets[set], round + 1);
        const double floor = problem.objective == Objective::kSquaredError ? 0 : 1e-14;
        EXPECT_NEAR(trained.history.losses[set - 1][round], expected, 1e-6 * expected + floor);
      }
    }
  }
  // The tolerances must not be what passes the test.
  EXPECT_GT(audit.splits, 20000);
  EXPECT_GT(audit.sharp_splits, audit.splits / 2);
  EXPECT_GT(wide_trees, 100);
}

TEST(Reference, InterceptsLeaveNoGradient) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Problem problem = random_problem(seed, 500);
    const Model model = problem.fit().model;
    const Rows& rows = problem.sets[0];
    for (int output = 0; output < model.outputs(); ++output) {
      double sum = 0;
      double size = 0;
      for (int64_t row = 0; row < rows.size(); ++row) {
        const double weight = rows.weights.empty() ? 1 : rows.weights[row];
        const auto at =
            reference::slope(model.objective, model.intercepts, rows.targets[row], output);
        sum += weight * at.gradient;
        size += weight * (std::abs(at.gradient) + 1e-6 * std::abs(model.intercepts[output]));
      }
      EXPECT_LE(std::abs(sum), 1e-6 * size) << "seed " << seed;
    }
  }
}

TEST(Reference, NoticesASplitThatIsOneBinOff) {
  Problem problem = make_problem({.rows = 500, .features = 3}, 1);
  problem.params.n_estimators = 1;
  problem.params.max_depth = 1;
  Trained trained = train_with_cuts(problem);
  Node& root = trained.model.nodes[0];
  root.threshold = *std::ranges::upper_bound(trained.cuts[root.feature], root.threshold);
  ::testing::TestPartResultArray failures;
  {
    const ::testing::ScopedFakeTestPartResultReporter catcher(&failures);
    reference::Audit audit;
    reference::audit_model(problem, trained.cuts, trained.model, trained.wide_rounds, audit);
  }
  bool about_the_best = false;
  for (int i = 0; i < failures.size(); ++i) {
    about_the_best |= std::string(failures.GetTestPartResult(i).message()).find("best.value") !=
                      std::string::npos;
  }
  EXPECT_TRUE(about_the_best);
}

}  // namespace
}  // namespace hornbeam::testing
