// A trainer that is driven a round at a time, and rounds that leave earlier ones out.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "support/simulated_machine.h"

namespace hornbeam::testing {
namespace {

constexpr int64_t kRounds = 24;

Problem small_problem(int32_t classes) {
  Problem problem = make_problem({.rows = 300, .classes = classes, .evaluation_sets = 1}, 5);
  problem.params.n_estimators = kRounds;
  problem.params.max_depth = 3;
  problem.params.learning_rate = 0.5;
  problem.params.max_delta_step = 0;
  return problem;
}

std::vector<Problem> blended_problems(int32_t classes) {
  std::vector<Problem> problems(5, small_problem(classes));
  for (const int index : {0, 1, 2}) problems[index].params.drop_rate = 0.3;
  problems[1].params.drop_scaling = "rate";
  problems[1].params.drops_by_weight = true;
  problems[1].params.max_drop = 2;
  problems[2].params.drop_scaling = "forest";
  problems[2].params.skip_drop = 0.5;
  problems[2].params.drops_at_least_one = true;
  problems[3].params.averages_rounds = true;
  problems[3].params.subsample = 0.5;
  problems[4].params.rounds_per_forest = 4;
  problems[4].params.subsample = 0.5;
  return problems;
}

void expect_near(const std::vector<double>& found, const std::vector<double>& expected,
                 double tolerance) {
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i], expected[i], tolerance) << i;
}

std::vector<double> raw(const Model& model, const Rows& rows) {
  const auto scores = transposed(predictions(model, rows.table(), Scale::kRaw), rows.size());
  return {scores.begin(), scores.end()};
}

// By round: what its leaves were multiplied by.
std::vector<double> factors_between(const Model& before, const Model& after) {
  std::vector<double> factors;
  for (int64_t round = 0; round < before.rounds(); ++round) {
    factors.push_back(after.tree(round).back().value / before.tree(round).back().value);
  }
  return factors;
}

TEST(Stepping, GivesTheModelOfOneRunWhateverIsAskedInBetween) {
  const Problem problem = small_problem(3);
  const Fit whole = problem.fit();
  for (const int64_t interrupted : {kRounds, int64_t{5}}) {
    Simulation simulation;
    simulation.favour_the_card();
    simulation.fit(problem);
    Workers workers(1);
    Trainer trainer(problem.goal, problem.labelled(), problem.params, simulation.tools(), workers);
    const int64_t card_rounds = simulation.machine.card_rounds;
    for (int64_t round = 0; round < kRounds; ++round) {
      trainer.step(kRounds - round, workers);
      EXPECT_EQ(trainer.measure(workers)[0][0], whole.history.values[0][0][round]);
      if (round != interrupted) continue;
      EXPECT_EQ(trainer.scores(1, workers), raw(trainer.model(), problem.sets[1]));
    }
    EXPECT_GT(simulation.machine.card_rounds, card_rounds);
    EXPECT_TRUE(trainer.model().nodes == whole.model.nodes);
  }
}

TEST(Blending, ScoresAndMetricsStayThoseOfTheModel) {
  for (const Problem& problem : blended_problems(3)) {
    Workers workers(1);
    Trainer trainer = make_trainer(problem.goal, problem.labelled(), problem.params, workers);
    trainer.run(kRounds, workers);
    for (const size_t set : {0, 1}) {
      expect_near(trainer.scores(set, workers), raw(trainer.model(), problem.sets[set]), 1e-12);
    }
    const double reported = trainer.history().values[0][0].back();
    trainer.resume(trainer.model(), workers);
    EXPECT_NEAR(trainer.measure(workers)[0][0], reported, 1e-8);
  }
}

TEST(Blending, ADartRoundIsAPlainRoundWithoutTheDroppedOnesAtItsShareOfTheirWeight) {
  const std::vector<Problem> problems = blended_problems(0);
  const Problem plain = small_problem(0);
  Workers workers(1);
  for (const Problem& problem : std::span(problems).first(3)) {
    const Params& params = problem.params;
    Trainer trainer = make_trainer(problem.goal, problem.labelled(), params, workers);
    int64_t all_dropped = 0;
    for (int64_t round = 0; round < kRounds; ++round) {
      const Model before = trainer.model();
      const std::vector<double> learned_from = trainer.scores_to_learn_from(workers);
      trainer.step(1, workers);
      const std::vector<double> factors = factors_between(before, trainer.model());
      std::vector<int64_t> kept;
      for (int64_t earlier = 0; earlier < round; ++earlier) {
        if (factors[earlier] == 1) kept.push_back(earlier);
      }
      const int64_t dropped = round - std::ssize(kept);
      all_dropped += dropped;
      EXPECT_LE(dropped, params.max_drop.value_or(round));
      const double k = params.drop_scaling == "forest" ? 1 : static_cast<double>(dropped);
      const double c = params.drop_scaling == "count" ? 1 : params.learning_rate.number;
      for (const double factor : factors) {
        EXPECT_TRUE(factor == 1 || std::abs(factor - k / (k + c)) < 1e-12);
      }

      const Model rest = before.with_trees(kept);
      expect_near(learned_from, raw(rest, problem.sets[0]), 1e-12);
      Trainer other = make_trainer(plain.goal, plain.labelled(), plain.params, workers);
      other.resume(rest, workers);
      other.step(1, workers);
      EXPECT_NEAR(trainer.model().nodes.back().value * (dropped == 0 ? 1 : k + c),
                  other.model().nodes.back().value, 1e-5);
    }
    EXPECT_GT(all_dropped, kRounds / 2);
  }
}

TEST(Blending, AForestOfEqualTreesIsOneTree) {
  const Problem plain = small_problem(3);
  const Model boosted = plain.fit().model;
  Problem mean = plain;
  mean.params.averages_rounds = true;
  expect_near(raw(mean.fit().model, plain.sets[1]), raw(boosted.slice(0, 1), plain.sets[1]), 1e-12);
  Problem forests = plain;
  forests.params.rounds_per_forest = 8;
  forests.params.learning_rate = plain.params.learning_rate.number / 8;
  expect_near(raw(forests.fit().model, plain.sets[0]), raw(boosted.slice(0, 3), plain.sets[0]),
              1e-5);

  forests.params.drop_rate = 0.1;
  EXPECT_THROW(forests.fit(), InputError);
}

TEST(Blending, ACardsFailureAtAnyCallLeavesTheModel) {
  const Problem plain = small_problem(0);
  for (Problem problem : blended_problems(0)) {
    problem.params.n_estimators = 8;
    const std::string expected = fingerprint(problem.fit());
    int failing = 1;
    for (int calls = failing; calls >= failing - 1; ++failing) {
      Simulation simulation;
      simulation.favour_the_card();
      simulation.fit(plain);  // Only plain rounds can check a card.
      calls = 0;
      simulation.machine.before_card_call = [&] {
        if (++calls == failing) throw DeviceError("it caught fire");
      };
      ASSERT_TRUE(fingerprint(simulation.fit(problem)) == expected) << failing;
    }
    EXPECT_GT(failing, 30);
  }
}

TEST(Sampling, RoundsShareASampleAndEarlyOnesHaveAllRows) {
  Problem problem = small_problem(0);
  problem.params.subsample = 0.5;
  problem.params.rounds_per_row_sample = 3;
  problem.params.first_sampled_round = 6;
  const Model model = problem.fit().model;
  const auto rows = [&](int64_t round) { return model.tree(round)[0].rows; };
  std::set<int64_t> sizes;
  for (int64_t round = 0; round < kRounds; ++round) {
    EXPECT_EQ(rows(round) == problem.sets[0].size(), round < 6);
    EXPECT_EQ(rows(round), rows(round - round % 3));
    sizes.insert(rows(round));
  }
  EXPECT_GT(sizes.size(), 4U);
}

}  // namespace
}  // namespace hornbeam::testing
