#include <gtest/gtest.h>

#include "cpu/cpu_backend.h"
#include "model/checksum.h"
#include "support/instruction_sets.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

void expect_one_model(Problem problem) {
  SCOPED_TRACE(problem.description());
  problem.params.n_jobs = 1;
  const std::string expected = fingerprint(problem.fit());
  for_each_instruction_set([&](const char* name) {
    for (const int64_t threads : {1, 2, 5}) {
      problem.params.n_jobs = threads;
      EXPECT_TRUE(fingerprint(problem.fit()) == expected) << name << ", " << threads << " threads";
    }
  });
}

TEST(Equality, AcrossThreadsAndInstructionSets) {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    expect_one_model(random_problem(seed, 5000));
  }
}

TEST(Equality, OfTheDropInsLosses) {
  for (uint64_t seed = 0; seed < 38; ++seed) {
    SCOPED_TRACE(seed);
    const Problem problem = drop_in_loss_problem(seed, 5000);
    expect_one_model(problem);
    const Model model = problem.fit().model;
    const Table table = problem.sets[0].table();
    EXPECT_TRUE(predictions(model_from_bytes(model_to_bytes(model)), table, Scale::kResponse) ==
                predictions(model, table, Scale::kResponse));
  }
}

// scripts/slow_checks compares what this records on ARM with what it records on x86.
TEST(Equality, OfSavedAndLoadedModelsPredictions) {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    const Problem problem = random_problem(seed, seed % 40 == 0 ? 60000 : 2000);
    const Fit fit = problem.fit();
    const auto predicted = [&](const Model& model) {
      const auto values = predictions(model, problem.sets[0].table(), Scale::kResponse);
      return std::string(reinterpret_cast<const char*>(values.data()),
                         values.size() * sizeof(double));
    };
    const std::string expected = predicted(fit.model);
    EXPECT_TRUE(predicted(model_from_bytes(model_to_bytes(fit.model))) == expected) << seed;
    RecordProperty(message("checksum_", seed), message(checksum(fingerprint(fit) + expected)));
  }
}

TEST(Equality, UnderTheDropInsRules) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    expect_one_model(drop_in_growth_problem(seed, 2000));
  }
}

// Large enough for sampled cuts, many shards and histograms built in parts.
TEST(Equality, OnManyRows) {
  for (uint64_t seed = 1000; seed < 1008; ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = random_problem(seed, 120000);
    problem.params.n_estimators = 2;
    if (problem.params.max_depth.word == kNone) problem.params.max_depth = 10;
    expect_one_model(problem);
  }
}

TEST(Equality, WhenHistogramsMustBeRebuilt) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const Problem problem = random_problem(seed, 5000);
    const std::string expected = fingerprint(problem.fit());
    for (const int64_t budget : {0, 40000}) {
      TrainerTools tools = tools_for(problem.params);
      tools.make_backend = [&](const TrainingProblem& binned, Workers& team) {
        return cpu::make_training_backend(binned, team, budget);
      };
      Workers workers(2);
      Training training(problem.goal, problem.labelled(), problem.params, tools);
      training.run({}, workers);
      EXPECT_TRUE(fingerprint(std::move(training).finish().value()) == expected) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace hornbeam::testing
