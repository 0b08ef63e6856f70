#include <gtest/gtest.h>

#include "emulator/control.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

TEST(Devices, GiveOneModelAndOnePrediction) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Problem problem = random_problem(seed, 1200);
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
}

TEST(Devices, HandOverAtAnyRound) {
  emulator::reset();
  Problem problem = make_problem({.rows = 400, .classes = 3, .evaluation_sets = 1}, 1);
  problem.params.n_estimators = 6;
  problem.params.max_depth = 3;
  problem.params.subsample = 0.8;
  const std::string expected = fingerprint(problem.fit());
  Workers workers(1);
  Fit state;
  for (const char* device : {"cuda", "cpu", "cuda"}) {
    problem.params.device = device;
    Trainer trainer = make_trainer(problem.objective, problem.outputs, problem.labelled(),
                                   problem.params, workers);
    if (!state.model.nodes.empty()) trainer.resume(state.model, state.history);
    trainer.run(2, workers);
    state = std::move(trainer).finish();
  }
  EXPECT_TRUE(fingerprint(state) == expected);
}

}  // namespace
}  // namespace hornbeam::testing
