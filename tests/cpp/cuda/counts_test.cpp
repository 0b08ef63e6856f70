// Launches, waits, copies and memory. None depends on the rows or the bins, which are few here.
#include <iostream>

#include "cuda/emulated_card.h"

namespace hornbeam::testing {
namespace {

class Counts : public EmulatedCard {
 protected:
  void SetUp() override {
    EmulatedCard::SetUp();
    emulator::set_checks({.accesses = false});
    emulator::set_device_description({.multiprocessors = 1});
  }

  static Problem problem_of(int64_t rows, int32_t features, int32_t classes = 2) {
    Problem problem = make_problem(
        {.rows = rows, .features = features, .classes = classes, .evaluation_sets = 1}, 1);
    problem.params.max_bin = 8;
    return problem;
  }

  // Counts a whole fit, from the upload of its data to the release of its memory.
  Fit count_fit(const Problem& problem, const cuda::Tuning& tuning = {}) {
    emulator::reset_counters();
    Fit fit = fit_on_cuda(problem, tuning);
    counts_ = emulator::counters();
    return fit;
  }

  // The tree that is the deepest in its round decides how long a loop runs.
  static uint64_t levels_of(const Model& model) {
    uint64_t levels = 0;
    for (int64_t round = 0; round < model.rounds(); ++round) {
      int32_t deepest = 0;
      for (int32_t output = 0; output < model.outputs(); ++output) {
        deepest = std::max(deepest, depth_of(model.tree(round * model.outputs() + output)));
      }
      levels += deepest;
    }
    return levels;
  }

  void report(const std::string& name, uint64_t levels) const {
    std::cout << name << ": " << levels << " levels, " << counts_.launches << " launches, "
              << counts_.host_waits << " waits\n";
  }

  void expect_depth_wise_limits(int32_t features, int64_t depth, int32_t classes, double share) {
    Problem problem = problem_of(40, features, classes);
    problem.params.max_depth = depth;
    problem.params.subsample = problem.params.colsample_bytree = share;
    count_fit(problem);
    report(message(features, " features, depth ", depth, ", sampled ", share), 100 * depth);
    EXPECT_LE(counts_.launches, 100U * (4 * depth + 8));
    EXPECT_LE(counts_.host_waits, 100U / 16);
    EXPECT_EQ(counts_.graph_launches, 100U);
  }

  // For 32 rounds of depth 4, which take one wait after that of the set-up.
  void expect_extra_launches(const std::string& name, Problem problem, uint64_t extra) {
    constexpr uint64_t kRounds = 32;
    constexpr uint64_t kPlainRound = 4 * 4 + 6;
    problem.params.n_estimators = kRounds;
    problem.params.max_depth = 4;
    count_fit(problem);
    report(name, kRounds * 4);
    EXPECT_EQ(counts_.graph_launches, kRounds) << name;
    EXPECT_GE(counts_.launches, kRounds * (kPlainRound + extra)) << name;
    EXPECT_LE(counts_.launches, kRounds * (kPlainRound + extra) + kSetUp) << name;
    EXPECT_EQ(counts_.host_waits, 2U) << name;
  }

  // A loop also takes the step that finds nothing more to split, and counts as a launch itself.
  void expect_loop_limits(const std::string& name, const Problem& problem) {
    const Model model = count_fit(problem).model;
    const uint64_t rounds = model.rounds();
    const uint64_t levels = levels_of(model);
    report(name, levels);
    EXPECT_LE(counts_.launches, 4 * (levels + rounds) + 9 * rounds + kSetUp);
    EXPECT_LE(counts_.host_waits, std::max<uint64_t>(rounds / 16, 2));
  }

  static constexpr uint64_t kSetUp = 32;
  emulator::Counters counts_;
};

TEST_F(Counts, DepthWise) {
  expect_depth_wise_limits(20, 6, 2, 1.0);
  expect_depth_wise_limits(30, 5, 2, 1.0);
  expect_depth_wise_limits(500, 5, 2, 1.0);
  expect_depth_wise_limits(28, 8, 2, 1.0);
  expect_depth_wise_limits(90, 6, 2, 1.0);
}

TEST_F(Counts, SampledRowsAndColumns) { expect_depth_wise_limits(30, 5, 2, 0.8); }

TEST_F(Counts, ClassTreesShareTheirLaunches) { expect_depth_wise_limits(54, 6, 7, 0.8); }

TEST_F(Counts, EachFeatureAddsOnlyItsOwnKernels) {
  const auto expect = [&](const char* name, uint64_t extra, auto change) {
    Problem problem = problem_of(60, 4, 0);
    change(problem, problem.params);
    expect_extra_launches(name, problem, extra);
  };
  expect("plain", 0, [](Problem&, Params&) {});
  expect("row metrics", 0, [](Problem&, Params& params) { params.eval_metric = {"rmse", "mae"}; });
  expect("limits on nodes", 0, [](Problem&, Params& params) {
    params.colsample_bynode = 0.5;
    params.interaction_constraints = {{0, 1}, {1, 2}};
  });
  expect("monotone", 1, [](Problem&, Params& params) {
    params.monotone_constraints = {1, 0, 0, 0};
  });
  expect("gradient sampling", 2,
         [](Problem&, Params& params) { params.sampling_method = "gradient"; });
  expect("quantiles", 8, [](Problem&, Params& params) {
    params.objective = "quantile";
    params.quantile = {0.1, 0.9};
  });
  expect("categories", 4, [](Problem& problem, Params&) { make_categorical(problem, 0, 5); });
  expect("some sparse", 1 + 2 * 4, [](Problem& problem, Params&) { make_sparse(problem, 2); });
  expect("all sparse", 1, [](Problem& problem, Params&) { make_sparse(problem, 0); });
  expect("ranking", 1, [](Problem& problem, Params&) { group_into_queries(problem, {10}); });
  expect("AUC", 2, [](Problem& problem, Params& params) {
    problem = problem_of(60, 4);
    params.eval_metric = {"auc", "average_precision"};
  });
}

TEST_F(Counts, BestFirstFollowsDepth) {
  Problem problem = problem_of(300, 30);
  problem.params.max_leaves = 31;
  expect_loop_limits("31 leaves", problem);

  problem = problem_of(3000, 28);
  problem.params.max_leaves = 255;
  problem.params.n_estimators = 8;
  expect_loop_limits("255 leaves, 8 rounds", problem);
  EXPECT_LT(counts_.launches, 8U * 255);
}

TEST_F(Counts, UnlimitedDepthFollowsDepth) {
  Problem problem = problem_of(100, 20);
  problem.params.max_depth = kNone;
  expect_loop_limits("unlimited depth", problem);
}

TEST_F(Counts, DownloadsFollowTheTreesNotTheirLimit) {
  Problem problem = problem_of(5000, 4, 0);
  problem.params.max_depth = kNone;
  problem.params.min_child_weight = 400.0;
  problem.params.n_estimators = 12;
  const Model model = count_fit(problem, {.rounds_per_wait = 4, .expected_tree_nodes = 1}).model;
  EXPECT_LE(counts_.bytes_to_host, 3 * model.nodes.size() * sizeof(GrownNode));
}

TEST_F(Counts, LongFeatureListsShortenEveryBatch) {
  Problem problem = problem_of(40, 100, 3);
  problem.params.max_depth = 1;
  problem.params.n_estimators = 6;
  count_fit(problem, {.plan_bytes = 3000});  // Room for the lists of two rounds.
  EXPECT_EQ(counts_.host_waits, 1U + 3U);
}

TEST_F(Counts, HugeLimitsOnFewRowsTakeLittleMemory) {
  Problem problem = problem_of(50, 4);
  problem.params.n_estimators = 2;
  problem.params.max_depth = kMaxDepth;
  problem.params.max_leaves = 2'000'000'000;
  EXPECT_TRUE(fingerprint(count_fit(problem)) == fingerprint(problem.fit()));
  EXPECT_LE(counts_.peak_device_bytes, 1U << 20);
}

// With all their histograms at once, these would each take several times the card's memory.
TEST_F(Counts, DeepWideAndManyClassFitsStayWithinASmallCard) {
  emulator::set_device_description({.multiprocessors = 1, .memory_bytes = 48 << 20});
  Problem wide = problem_of(200, 5000);
  wide.params.max_bin = 32;
  wide.params.max_depth = 14;
  wide.params.n_estimators = 1;
  EXPECT_TRUE(matches_cpu(wide));

  Problem many = problem_of(1000, 4, 1000);
  many.params.max_bin = 256;
  many.params.max_depth = 3;
  many.params.n_estimators = 1;
  EXPECT_TRUE(matches_cpu(many));
}

}  // namespace
}  // namespace hornbeam::testing
