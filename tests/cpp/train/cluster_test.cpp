#include <gtest/gtest.h>

#include <atomic>
#include <cmath>

#include "cpu/cpu_backend.h"
#include "support/errors.h"
#include "support/local_cluster.h"

namespace hornbeam::testing {
namespace {

void expect_one_machines_fit(const Problem& whole, int members, uint64_t seed,
                             const Hooks& hooks = {}) {
  SCOPED_TRACE(message("seed ", seed, ", ", members, " members, ", whole.description()));
  const std::string expected =
      fingerprint(train(whole.goal, whole.labelled(), whole.params, hooks));
  std::vector<Problem> parts = deal_rows(whole, members, seed);
  for (int member = 0; member < members; ++member) parts[member].params.n_jobs = 1 + member % 3;
  for (const Fit& fit : fit_together(parts, hooks).fits) EXPECT_TRUE(fingerprint(fit) == expected);
}

TEST(ClusterFit, IsOneMachines) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    expect_one_machines_fit(random_problem(seed, 4000), 2 + static_cast<int>(seed % 4), seed);
  }
}

// Cuts then come from a sample, and from the rare values that it missed.
TEST(ClusterFit, IsOneMachinesOnManyRows) {
  for (uint64_t seed = 1000; seed < 1010; ++seed) {
    Problem problem = random_problem(seed, 120000);
    problem.params.n_estimators = 2;
    expect_one_machines_fit(problem, 3, seed);
  }
  Problem problem = make_problem({.rows = 90000, .features = 150}, 0);
  problem.params.n_estimators = 2;
  Rows& rows = problem.sets[0];
  for (int32_t column = 1; column < 150; ++column) {
    rows.columns[column].assign(rows.size(), column % 2 == 0 ? 0 : NAN);
    rows.columns[column][column * 600] = column;
    rows.targets[column * 600] += 100 + column;
  }
  std::vector<bool> sparse(150);
  std::fill(sparse.begin() + 70, sparse.end(), true);
  rows.store_sparsely(sparse);
  expect_one_machines_fit(problem, 3, 1);
}

TEST(ClusterFit, HoldsOutCopiesOfARowTogether) {
  Problem problem = make_problem({.rows = 400, .features = 3, .classes = 3}, 2);
  problem.params.n_estimators = kAuto;
  problem.params.learning_rate = 0.8;
  std::vector<uint32_t> thrice;
  for (uint32_t row = 0; row < 1200; ++row) thrice.push_back(row % 400);
  problem.sets[0] = problem.sets[0].picked(thrice);
  problem.sets[0].numbers.clear();
  for (uint32_t row = 0; row < 1200; ++row) problem.sets[0].weights.push_back(row % 7 == 0 ? 0 : 1);
  for (uint64_t seed = 0; seed < 3; ++seed) expect_one_machines_fit(problem, 3, seed);
}

TEST(ClusterFit, TakesOutsideFunctions) {
  Problem problem = make_problem({.rows = 900, .evaluation_sets = 2}, 3);
  problem.params.n_estimators = 4;
  Hooks hooks;
  hooks.objective = [](const LabelledTable& set, auto scores, auto gradients, auto hessians) {
    for (int64_t row = 0; row < set.table.rows; ++row) {
      gradients[row] = scores[row] - set.targets[row];
      hessians[row] = 1 + std::abs(set.targets[row]);
    }
  };
  hooks.metric = [](const LabelledTable& set, std::span<const double> predictions) {
    double in_order = 0;
    for (int64_t row = 0; row < set.table.rows; ++row) {
      in_order = 0.999 * in_order + std::abs(predictions[row] - set.targets[row]);
    }
    return in_order;
  };
  for (uint64_t seed = 0; seed < 8; ++seed) expect_one_machines_fit(problem, 3, seed, hooks);
}

TEST(ClusterFit, KeepsItsModelWithLittleMemoryForHistograms) {
  Problem whole = make_problem({.rows = 3000, .features = 12, .untidy = true}, 4);
  whole.params.max_depth = 8;
  const auto model_of = [](const Problem& problem, const Cluster& cluster) {
    TrainerTools tools = tools_for(problem.params);
    if (!cluster.is_alone()) {
      tools.make_backend = [](const TrainingProblem& binned, Workers& team) {
        return cpu::make_member_backend(binned, cpu::make_row_passes(binned, team), 150000);
      };
    }
    Workers workers(1, {}, cluster);
    Trainer trainer(problem.goal, problem.labelled(), problem.params, tools, workers);
    trainer.run(3, workers);
    return model_to_bytes(trainer.model());
  };
  const std::string expected = model_of(whole, {});
  const std::vector<Problem> parts = deal_rows(whole, 2, 0);
  run_members(2, [&](const Cluster& cluster) {
    EXPECT_TRUE(model_of(parts[cluster.rank()], cluster) == expected);
  });
}

// As when a trial makes them on its own thread.
TEST(ClusterFit, PassesMayRunOnMoreThreadsThanTheyWereMadeWith) {
  Problem problem = make_problem({.rows = 40000, .evaluation_sets = 1, .untidy = true}, 4);
  const auto model_of = [&](const TrainerTools& tools) {
    Workers workers(5);
    Trainer trainer(problem.goal, problem.labelled(), problem.params, tools, workers);
    trainer.run(20, workers);
    return model_to_bytes(trainer.model());
  };
  TrainerTools tools = tools_for(problem.params);
  const std::string expected = model_of(tools);
  tools.make_backend = [](const TrainingProblem& binned, Workers&) {
    Workers one(1);
    return cpu::make_member_backend(binned, cpu::make_row_passes(binned, one));
  };
  EXPECT_TRUE(model_of(tools) == expected);
}

TEST(ClusterFit, ExchangesOnceALevelAndSendsOneChildOfEachPair) {
  Problem problem = make_problem({.rows = 40000, .features = 4}, 5);
  problem.params.max_depth = 5;
  const auto sent_in = [&](int64_t rounds) {
    problem.params.n_estimators = rounds;
    std::vector<Problem> parts(2, problem);
    for (uint32_t member = 0; member < 2; ++member) {
      std::vector<uint32_t> rows;
      for (uint32_t row = member; row < 40000; row += 2) rows.push_back(row);
      parts[member].sets[0] = problem.sets[0].picked(rows);
    }
    return fit_together(parts).traffic[0];
  };
  const Traffic first = sent_in(1);
  const Traffic later = sent_in(11);
  EXPECT_EQ(later.messages - first.messages, 10 * (3 + 5 + 1));  // Scales, levels and leaves.
  EXPECT_LT(later.bytes - first.bytes, 10 * 16 * 4 * 256 * 8 * 1.05);
}

TEST(ClusterFit, StopsWhenAnyMemberIsToldTo) {
  const Problem problem = make_problem({}, 6);
  std::atomic<bool> was_told = false;
  Hooks hooks;
  hooks.observer = [&](const Progress& now) { return now.rounds == 3 && !was_told.exchange(true); };
  for (const Fit& fit : fit_together(deal_rows(problem, 3, 0), hooks).fits) {
    EXPECT_EQ(fit.model.rounds(), 3);
  }
  std::vector<Problem> parts = deal_rows(problem, 2, 0);
  parts[0].params.time_limit = 1e-9;
  parts[1].params.time_limit = 1e9;
  for (const Fit& fit : fit_together(parts).fits) EXPECT_EQ(fit.model.rounds(), 1);
}

TEST(ClusterFit, NamesABadRowByItsNumberInTheWholeSet) {
  Problem problem = make_problem({}, 7);
  problem.sets[0].targets[777] = NAN;
  EXPECT_TRUE(is_refused([&] { fit_together(deal_rows(problem, 3, 0)); }, "row 777 has"));
  problem.sets[0].targets[777] = 0;
  problem.params.grows_depth_wise = true;
  EXPECT_TRUE(
      is_refused([&] { fit_together(deal_rows(problem, 3, 0)); }, "cannot be used on a cluster"));
}

}  // namespace
}  // namespace hornbeam::testing
