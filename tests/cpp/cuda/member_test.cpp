// Cards as members of a cluster.
#include <iostream>
#include <numeric>

#include "cpu/cpu_backend.h"
#include "cuda/emulated_card.h"
#include "cuda/tuned.h"
#include "support/local_cluster.h"
#include "support/simulated_machine.h"

namespace hornbeam::testing {
namespace {

using CardMember = EmulatedCard;

// For a cluster of one, which would otherwise run whole rounds.
TrainerTools pass_by_pass(const cuda::Tuning& tuning = {}) {
  TrainerTools tools = tools_for({});
  tools.make_backend = [tuning](const TrainingProblem& binned, Workers& team) {
    return cpu::make_member_backend(binned, cuda::make_row_passes(binned, 0, tuning, team));
  };
  return tools;
}

Problem few_rounds(uint64_t seed, int64_t most_rows) {
  Problem problem = random_problem(seed, most_rows);
  problem.params.n_estimators = 2;
  emulator::set_order(static_cast<emulator::Order>(seed % 3), seed);
  release_cache();
  return problem;
}

void expect_cpus_fit(const Problem& whole, const ClusterFit& made, const Hooks& hooks = {}) {
  const std::string expected =
      fingerprint(train(whole.goal, whole.labelled(), whole.params, hooks));
  for (const Fit& fit : made.fits) EXPECT_TRUE(fingerprint(fit) == expected) << whole.description();
}

TEST_F(CardMember, AloneGivesTheCpusModelUnderAnyTuning) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    const Problem problem = few_rounds(seed, 400);
    EXPECT_TRUE(fingerprint(fit_with(problem, pass_by_pass(random_tuning(seed)))) ==
                fingerprint(problem.fit()))
        << "seed " << seed << ": " << problem.description();
  }
}

TEST_F(CardMember, TrainsWithCpusAndWithAnotherCard) {
  emulator::set_device_description({.count = 2});
  const std::vector<std::vector<std::string>> clusters{
      {"cuda", "cpu"}, {"cpu", "cpu", "cuda:1"}, {"cuda:0", "cuda:1"}, {"cuda:1", "cpu", "cuda:0"}};
  int64_t wide_trees = 0;
  for (uint64_t seed = 100; seed < 140; ++seed) {
    SCOPED_TRACE(seed);
    const Problem whole = few_rounds(seed, 1000);
    const std::vector<std::string>& devices = clusters[seed % clusters.size()];
    std::vector<Problem> parts = deal_rows(whole, static_cast<int>(devices.size()), seed);
    for (size_t i = 0; i < parts.size(); ++i) parts[i].params.device = devices[i];
    const ClusterFit made = fit_together(parts);
    expect_cpus_fit(whole, made);
    for (size_t i = 0; i < parts.size(); ++i) {
      EXPECT_TRUE(devices_of(made.fits[i]).starts_with(devices[i]));
    }
    wide_trees += made.fits[0].history.wide_trees;
  }
  EXPECT_GT(wide_trees, 0);
  for (const char* kernel :
       {"add_entries", "weigh_residuals", "thin_rows", "add_losses", "ranking_kernel",
        "query_metrics", "histogram_kernel<unsigned short>", "partition_kernel<false>"}) {
    EXPECT_GT(emulator::largest_grid(kernel), 0U) << kernel;
  }
}

TEST_F(CardMember, TakesOutsideGradientsAndSetsWithNoRows) {
  Problem whole = short_problem({.rows = 200, .evaluation_sets = 1}, 3);
  make_sparse(whole, 4);
  Hooks hooks;
  hooks.objective = [](const LabelledTable& set, auto scores, auto gradients, auto hessians) {
    for (int64_t row = 0; row < set.table.rows; ++row) {
      gradients[row] = scores[row] - set.targets[row];
      hessians[row] = 1 + std::abs(set.targets[row]);
    }
  };
  std::vector<Problem> parts(2, whole);
  for (size_t set = 0; set < 2; ++set) {
    std::vector<uint32_t> all(whole.sets[set].size());
    std::iota(all.begin(), all.end(), 0);
    parts[set].sets[set] = whole.sets[set].picked(all);
    parts[1 - set].sets[set] = whole.sets[set].picked({});
    parts[set].params.device = "cuda";
  }
  expect_cpus_fit(whole, fit_together(parts, hooks), hooks);
}

// The trial compares every pass with the CPU's, so a warning would say that one differed.
TEST_F(CardMember, PassesItsTrialAndTakesOverUnderAuto) {
  emulator::set_checks({.accesses = false});
  for (uint64_t seed = 200; seed < 215; ++seed) {
    SCOPED_TRACE(seed);
    Problem whole = few_rounds(seed, 200);
    whole.params.n_estimators = 9;
    whole.params.early_stopping_rounds = kNone;
    Simulation simulation;
    simulation.favour_the_card();
    simulation.machine.card_passes = [](const TrainingProblem& problem, Workers& workers) {
      return cuda::make_row_passes(problem, 0, workers);
    };
    const ClusterFit made = fit_together(deal_rows(whole, 2, seed), {},
                                         {simulation.tools({.is_member = true}), tools_for({})});
    expect_cpus_fit(whole, made);
    EXPECT_EQ(made.fits[0].report.warnings, std::vector<std::string>{});
    EXPECT_TRUE(devices_of(made.fits[0]).ends_with("cuda:0")) << devices_of(made.fits[0]);
  }
}

TEST_F(CardMember, CountsOfLaunchesWaitsAndBytes) {
  emulator::set_checks({.accesses = false});
  constexpr uint64_t kDepth = 4;
  constexpr uint64_t kRounds = 5;
  Problem problem = short_problem({.rows = 2000, .features = 8}, kDepth);
  Workers workers(1);
  Trainer trainer(problem.goal, problem.labelled(), problem.params, pass_by_pass(), workers);
  trainer.run(3, workers);
  emulator::reset_counters();
  trainer.run(kRounds, workers);
  const emulator::Counters counts = emulator::counters();
  std::cout << "a tree of depth " << kDepth << ": " << counts.launches / kRounds << " launches, "
            << counts.kernel_launches / kRounds << " kernels, " << counts.host_waits / kRounds
            << " waits, " << counts.bytes_to_host / kRounds << " bytes to the host, "
            << counts.bytes_to_device / kRounds << " to the card\n";
  EXPECT_EQ(counts.host_waits, kRounds * (2 * kDepth + 2));
  EXPECT_EQ(counts.kernel_launches, kRounds * (3 * kDepth + 5));
  EXPECT_LE(counts.launches, kRounds * (10 * kDepth + 14));
  EXPECT_EQ(counts.allocations, 0U);
  // Eight histograms of 256 cells, and nothing that grows with the rows.
  EXPECT_LE(counts.bytes_to_host, kRounds * (8 * 256 * 8 + 6000));
}

TEST_F(CardMember, BuildsAWideLevelInBoundedMemory) {
  emulator::set_checks({.accesses = false});
  Problem problem = make_problem({.rows = 3000, .features = 16}, 1);
  problem.params.n_estimators = 1;
  problem.params.max_depth = 12;
  problem.params.min_samples_leaf = 1;
  const auto peak_with = [&](int64_t wanted_bytes) {
    release_cache();
    emulator::reset_counters();
    EXPECT_TRUE(fingerprint(fit_with(problem, pass_by_pass({.wanted_bytes = wanted_bytes}))) ==
                fingerprint(problem.fit()));
    return emulator::counters().peak_device_bytes;
  };
  EXPECT_GT(peak_with(64 << 20), 6U << 20);
  EXPECT_LT(peak_with(256 << 10), 2U << 20);
}

TEST_F(CardMember, AFaultAnywhereIsAnErrorAndLeaksNothing) {
  Problem problem = short_problem({.rows = 40, .features = 2, .evaluation_sets = 1}, 2);
  problem.params.n_estimators = 1;
  fit_with(problem, pass_by_pass());
  const emulator::Counters all = emulator::counters();
  const auto start = [] {
    emulator::reset();
    EXPECT_EQ(release_cache(), 0U);
  };
  for (uint64_t nth = 1; nth <= all.kernel_launches; ++nth) {
    start();
    emulator::inject_launch_fault(nth);
    EXPECT_THROW(fit_with(problem, pass_by_pass()), DeviceError) << nth;
  }
  uint64_t shortages = 0;
  for (uint64_t nth = 1; nth <= all.allocations; ++nth) {
    start();
    emulator::inject_out_of_memory(nth);
    try {
      // Emptying the cache may have made room.
      EXPECT_TRUE(fingerprint(fit_with(problem, pass_by_pass())) == fingerprint(problem.fit()));
    } catch (const OutOfMemory&) {
      ++shortages;
    }
    EXPECT_EQ(emulator::violations(), std::vector<std::string>{}) << nth;
  }
  EXPECT_GT(shortages, all.allocations / 2);
}

}  // namespace
}  // namespace hornbeam::testing
