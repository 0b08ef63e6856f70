// Sets of as many codes as a back end must take. The trainer makes none so large.
#include <cmath>

#include "cpu/cpu_backend.h"
#include "cuda/emulated_card.h"
#include "cuda/tuned.h"
#include "support/draws.h"

namespace hornbeam::testing {
namespace {

using Categories = EmulatedCard;

constexpr int64_t kRows = 2048;
const std::vector<FeatureCodes> kFeatures{{255, true, 0}, {100, false, 1}, {33, true, 2}};

// The first feature's categories have equal sizes. Only the first `telling` features move targets.
Dataset draw_set(std::vector<double>& targets, int32_t telling, Draws& draws) {
  BinnedMatrix bins{kRows, kRows, 1, 3, kFeatures, Buffer<uint8_t>(3 * kRows)};
  targets.resize(kRows);
  for (int32_t feature = 0; feature < 3; ++feature) {
    for (int64_t row = 0; row < kRows; ++row) {
      const int64_t code =
          feature == 0 ? row % 256 : draws.between(0, kFeatures[feature].used_codes() - 1);
      bins.column(feature)[row] = static_cast<uint8_t>(code);
      if (feature < telling) targets[row] += std::round(std::sin(static_cast<double>(code * code)));
    }
  }
  return {std::move(bins), targets};
}

void expect_scores_of_the_cpu(int32_t telling, int32_t least_rows) {
  Draws draws(1);
  std::vector<double> targets[2];
  TrainingProblem problem{.intercepts = {0}};
  for (std::vector<double>& own : targets) problem.sets.push_back(draw_set(own, telling, draws));
  for (int32_t feature = 0; feature < 3; ++feature) {
    problem.feature_rules.push_back({feature, static_cast<uint32_t>(feature), 0, 0, kSets});
  }
  const std::vector<RoundPlan> plans(
      2, {.features = {{0, 1, 2}}, .column_samples = {{0, 3, 3, 3, 3}}});
  Workers workers(1);
  const auto scores_of = [&](TrainingBackend& backend) {
    backend.run({.max_depth = 4,
                 .min_samples_leaf = least_rows,
                 .leaf_factor = 0.5,
                 .category_penalty = 0.1},
                plans, workers);
    std::vector<double> scores(2 * kRows);
    for (const size_t set : {0, 1}) {
      backend.read_scores(set, std::span(scores).subspan(set * kRows, kRows));
    }
    return scores;
  };
  const std::vector<double> expected = scores_of(*cpu::make_training_backend(problem, workers));
  ASSERT_GT(std::ranges::max(expected) - std::ranges::min(expected), 0.5);
  in_every_order([&] {
    EXPECT_TRUE(scores_of(*cuda::make_training_backend(problem, 0, workers)) == expected);
  });
}

TEST_F(Categories, SetsOfUpTo256CodesRouteEveryRowAsOnTheCpu) { expect_scores_of_the_cpu(3, 1); }

// The limit on rows forces the cut in among categories with equal keys.
TEST_F(Categories, TiesGoByCode) { expect_scores_of_the_cpu(1, 1000); }

}  // namespace
}  // namespace hornbeam::testing
