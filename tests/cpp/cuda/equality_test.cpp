#include <gtest/gtest.h>

#include "emulator/control.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

void expect_one_model_and_prediction(Problem problem, uint64_t seed) {
  SCOPED_TRACE(message("seed ", seed, ": ", problem.description()));
  emulator::reset();
  emulator::set_order(static_cast<emulator::Order>(seed % 3), seed);
  const Fit on_cpu = problem.fit();
  problem.params.device = "cuda";
  ASSERT_TRUE(fingerprint(problem.fit()) == fingerprint(on_cpu));
  const Table table = problem.sets.back().table();
  for (const Scale scale : {Scale::kRaw, Scale::kResponse}) {
    ASSERT_TRUE(predictions(on_cpu.model, table, scale, problem.params) ==
                predictions(on_cpu.model, table, scale));
  }
  ASSERT_TRUE(emulator::violations().empty());
}

TEST(Devices, GiveOneModelAndOnePrediction) {
  for (uint64_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    expect_one_model_and_prediction(random_problem(seed, 1200), seed);
  }
}

TEST(Devices, AgreeOnTheDropInsLosses) {
  for (uint64_t seed = 0; seed < 57; ++seed) {
    expect_one_model_and_prediction(drop_in_loss_problem(seed, 600), seed);
  }
}

TEST(Devices, AgreeOnTheDropInsGrowth) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    expect_one_model_and_prediction(drop_in_growth_problem(seed, 600), seed);
  }
}

TEST(Devices, AgreeOnDartForestsAndSharedSamples) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Problem problem =
        make_problem({.rows = 300, .classes = seed < 4 ? 0 : 3, .evaluation_sets = 1}, seed);
    Params& params = problem.params;
    params.n_estimators = 6;
    params.max_depth = 3;
    params.subsample = 0.7;
    params.drop_rate = seed % 4 == 0 ? 0.5 : 0;
    params.averages_rounds = seed % 4 == 1;
    params.rounds_per_forest = seed % 4 == 2 ? 3 : 1;
    params.rounds_per_row_sample = seed % 4 == 3 ? 2 : 1;
    params.first_sampled_round = seed % 4 == 3 ? 2 : 0;
    expect_one_model_and_prediction(problem, seed);
  }
}

TEST(Devices, ContinueEachOthersModels) {
  emulator::reset();
  Problem problem = make_problem({.rows = 400, .classes = 3, .evaluation_sets = 1}, 1);
  problem.params.max_depth = 3;
  problem.params.subsample = 0.8;
  Workers workers(1);
  const auto go_on = [&](const Model& start, int64_t rounds) {
    Trainer trainer = make_trainer(problem.goal, problem.labelled(), problem.params, workers);
    if (start.trees() > 0) trainer.resume(start, workers);
    trainer.run(rounds, workers);
    return std::move(trainer).take_model();
  };
  const std::string expected = model_to_bytes(go_on({}, 6));
  Model model;
  for (const char* device : {"cuda", "cpu", "cuda"}) {
    problem.params.device = device;
    model = go_on(model, 2);
  }
  EXPECT_TRUE(model_to_bytes(model) == expected);
}

}  // namespace
}  // namespace hornbeam::testing
