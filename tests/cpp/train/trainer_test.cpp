#include "train/trainer.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <thread>

#include "cpu/binning.h"
#include "cpu/cpu_backend.h"
#include "reference/plain_boosting.h"
#include "support/errors.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

Trainer trainer_for(const Problem& problem, Workers& workers) {
  return make_trainer(problem.goal, problem.labelled(), problem.params, workers);
}

// The model's attributes are not a trainer's concern.
void expect_same_trees(const Trainer& trainer, const Fit& fit) {
  Model model = trainer.model();
  model.attributes = fit.model.attributes;
  EXPECT_TRUE(model_to_bytes(model) == model_to_bytes(fit.model));
}

Problem sampled_problem(int32_t classes) {
  Problem problem = make_problem({.classes = classes, .evaluation_sets = 1, .untidy = true}, 3);
  problem.params.n_estimators = 12;
  problem.params.subsample = 0.7;
  problem.params.colsample_bytree = 0.6;
  return problem;
}

TEST(Trainer, ResumingEqualsAnUnbrokenRun) {
  for (const int32_t classes : {0, 2, 4}) {
    const Problem problem = sampled_problem(classes);
    Workers workers(2);
    Problem shorter = problem;
    shorter.params.n_estimators = 5;
    Trainer first = trainer_for(shorter, workers);
    first.run(5, workers);
    Trainer second = trainer_for(problem, workers);
    second.resume(model_from_bytes(model_to_bytes(first.model())), workers);
    second.run(7, workers);
    expect_same_trees(second, problem.fit());
  }
}

TEST(Trainer, ScoresArePredictionsBitForBit) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const Problem problem = random_problem(seed, 3000);
    Workers workers(2);
    Trainer trainer = trainer_for(problem, workers);
    trainer.run(problem.params.n_estimators.value_or(3), workers);
    const Model& model = trainer.model();
    // Training rows see cross-fitted encodings, which prediction does not.
    const bool cross_fits = model.encodings.size() > problem.params.categorical_features.size();
    for (size_t set = cross_fits ? 1 : 0; set < problem.sets.size(); ++set) {
      const Rows& rows = problem.sets[set];
      const auto expected = reference::raw_scores(model, rows, model.rounds());
      const auto scores = trainer.scores(set, workers);
      for (int64_t i = 0; i < std::ssize(expected); ++i) {
        ASSERT_EQ(scores[i % model.outputs() * rows.size() + i / model.outputs()], expected[i])
            << "seed " << seed;
      }
    }
  }
}

TEST(Trainer, ReweightedTreesChangeTheScores) {
  const Problem problem = sampled_problem(0);
  Workers workers(1);
  Trainer trainer = trainer_for(problem, workers);
  trainer.run(3, workers);
  Model halved = trainer.model();
  for (Node& node : halved.nodes) node.value /= 2;
  trainer.resume(halved, workers);
  EXPECT_EQ(trainer.scores(0, workers), reference::raw_scores(halved, problem.sets[0], 3));
}

TEST(Trainer, OutsideGradientsOfSquaredErrorGiveItsModel) {
  Problem problem = sampled_problem(0);
  const Rows& rows = problem.sets[0];
  Workers workers(2);
  Trainer trainer = trainer_for(problem, workers);
  for (int64_t round = 0; round < problem.params.n_estimators.number; ++round) {
    std::vector<double> gradients = trainer.scores(0, workers);
    for (int64_t row = 0; row < rows.size(); ++row) gradients[row] -= rows.targets[row];
    trainer.run_with(gradients, std::vector<double>(rows.size(), 1.0), workers);
  }
  expect_same_trees(trainer, problem.fit());
}

TEST(Trainer, ParametersChangeBetweenRounds) {
  Problem problem = make_problem({}, 0);
  Workers workers(1);
  Trainer trainer = trainer_for(problem, workers);
  trainer.run(1, workers);
  problem.params.max_depth = 1;
  trainer.set_params(problem.params);
  trainer.run(1, workers);
  EXPECT_GT(trainer.model().tree(0).size(), 31U);
  EXPECT_EQ(trainer.model().tree(1).size(), 3U);
  problem.params.max_bin = 16;
  EXPECT_TRUE(is_refused([&] { trainer.set_params(problem.params); }, "max_bin"));
}

TEST(Trainer, EarlyStoppingKeepsTheBestPrefix) {
  Problem problem = make_problem({.rows = 300, .classes = 2, .evaluation_sets = 2}, 5);
  problem.params.learning_rate = 0.6;
  const Fit whole = problem.fit();
  const std::vector<double>& losses = whole.history.values[1][0];
  size_t best = 0;
  for (size_t round = 0; round <= best + 4; ++round)
    best = losses[round] < losses[best] ? round : best;

  problem.params.early_stopping_rounds = 4;
  const Fit stopped = problem.fit();
  EXPECT_EQ(stopped.history.best_round, best);
  EXPECT_EQ(stopped.history.values[1][0], std::vector(losses.begin(), losses.begin() + best + 5));
  Model prefix = whole.model;
  prefix.keep_rounds(stopped.history.best_round + 1);
  prefix.attributes = stopped.model.attributes;
  EXPECT_TRUE(model_to_bytes(prefix) == model_to_bytes(stopped.model));
}

TEST(Trainer, GoesOnUnharmedAfterInterrupts) {
  struct Interrupted {};
  Problem problem = make_problem({.rows = 30000, .features = 20, .classes = 2}, 1);
  problem.params.n_estimators = 30;
  Workers steady(2);
  Trainer trainer = trainer_for(problem, steady);
  int interrupts = 0;
  for (int attempt = 0; trainer.model().rounds() < 30; ++attempt) {
    trainer.run(1, steady);
    Workers shaky(2, [] { throw Interrupted(); });
    // Aims the first check, due 50 ms from now, at varying points of a round.
    std::this_thread::sleep_for(std::chrono::microseconds(50000 - 150 * (attempt % 8)));
    try {
      trainer.run(30 - trainer.model().rounds(), shaky);
    } catch (const Interrupted&) {
      ++interrupts;
    }
  }
  EXPECT_GT(interrupts, 0);
  expect_same_trees(trainer, problem.fit());
}

TEST(Trainer, IgnoresAndRestoresTheCallersRoundingMode) {
  const Problem problem = sampled_problem(3);
  const std::string expected = fingerprint(problem.fit());
  std::fesetround(FE_UPWARD);
  const Fit fit = problem.fit();
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(fingerprint(fit) == expected);
}

TEST(Trainer, CellsGoWideOnlyWhenTheyMust) {
  const auto wide_trees = [](int32_t classes, auto change) {
    Problem problem = make_problem({.rows = 5000, .classes = classes}, 2);
    problem.params.n_estimators = 20;
    change(problem);
    return problem.fit().history.wide_trees;
  };
  const auto nothing = [](Problem&) {};
  const auto big_leaves = [](Problem& problem) { problem.params.min_samples_leaf = 20; };
  for (const int32_t classes : {0, 2, 6}) EXPECT_EQ(wide_trees(classes, nothing), 0);
  EXPECT_EQ(wide_trees(0, big_leaves), 0);
  EXPECT_EQ(wide_trees(2, big_leaves), 19);  // The first round's hessians are even.
  EXPECT_EQ(wide_trees(0,
                       [](Problem& problem) {
                         problem.sets[0].weights.assign(5000, 1);
                         problem.sets[0].weights[0] = 1e12;
                       }),
            20);
}

TEST(Trainer, IdenticalRowsAreNotSplitWithoutAPenalty) {
  Problem problem = make_problem({.rows = 2000}, 4);
  Rows& rows = problem.sets[0];
  for (int64_t row = 0; row < rows.size(); ++row) {
    rows.columns[0][row] = rows.columns[0][row] > 0.3 ? 1 : 0;
    rows.targets[row] = 0.1 + 0.7 * rows.columns[0][row];
  }
  problem.params.n_estimators = 5;
  problem.params.reg_lambda = 0.0;
  problem.params.max_depth = kNone;
  EXPECT_EQ(problem.fit().model.nodes.size(), 15U);
}

// A flag marks 400 rows, of which half are the only ones of the last class.
TEST(Trainer, ARareClassThatClustersSettlesOnItsRate) {
  for (const int32_t classes : {2, 3}) {
    Problem problem = make_problem({.rows = 100000, .features = 1, .classes = classes}, 0);
    Rows& rows = problem.sets[0];
    for (int64_t row = 0; row < rows.size(); ++row) {
      rows.columns[0][row] = row < 400 ? 1 : 0;
      rows.targets[row] = row < 200 ? classes - 1 : static_cast<double>(row % (classes - 1));
    }
    for (const double rate : {0.1, 0.5, 1.0}) {
      for (const double light : {1.0, 1e-6}) {
        rows.weights.assign(90000, 1);
        rows.weights.resize(100000, light);
        problem.params.learning_rate = rate;
        const auto chances = predictions(problem.fit().model, rows.table(), Scale::kResponse);
        EXPECT_NEAR(chances[problem.loss().outputs - 1], 0.5, 0.01)
            << classes << ' ' << rate << ' ' << light;
      }
    }
  }
}

TEST(Trainer, RowsAreSampledByTheirNumber) {
  Problem problem = make_problem({}, 0);
  Workers workers(1);
  const Rows& rows = problem.sets[0];
  TrainingProblem binned{.intercepts = {0.0}};
  binned.feature_rules.resize(rows.columns.size());
  const Cuts cuts = choose_cuts(rows.table(), {}, {255}, workers);
  binned.sets.emplace_back(cpu::bin_table(rows.table(), cuts, workers), rows.targets);
  std::vector<uint32_t> numbers;
  for (uint32_t row = 0; row < rows.size(); ++row) numbers.push_back((1U << 31) + 3 * row);
  binned.sets[0].row_numbers = {numbers};
  const RoundPlan plan{make_row_sample(7, 0.5), {}, {{}}, {ColumnSample{}}};
  int64_t kept = 0;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    kept += plan.row_sample.keeps(numbers[row]) ? 1 : 0;
  }
  const auto results = cpu::make_training_backend(binned, workers)->run({}, {&plan, 1}, workers);
  EXPECT_EQ(results[0].trees[0].nodes[0].rows, kept);
}

TEST(Trainer, DivergenceIsAnError) {
  Problem problem = make_problem({}, 0);
  problem.params.learning_rate = 1e300;
  EXPECT_TRUE(is_refused([&] { problem.fit(); }, "learning_rate"));
}

}  // namespace
}  // namespace hornbeam::testing
