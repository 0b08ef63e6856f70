// device="auto" and batches, with the real back end on the emulated card.
#include <set>

#include "cuda/cuda_backend.h"
#include "cuda/emulated_card.h"
#include "devices/relay.h"
#include "support/batches.h"
#include "support/draws.h"
#include "support/simulated_machine.h"

namespace hornbeam::testing {
namespace {

using HandOver = EmulatedCard;
using Batches = EmulatedCard;

// Its clock favours the card, however slow the emulator is.
struct Emulation : Simulation {
  Emulation() {
    favour_the_card();
    machine.on_card = [](const TrainingProblem& problem, Workers& workers) {
      return cuda::make_training_backend(problem, 0, workers);
    };
    machine.make_group = [](int card) { return cuda::make_training_group(card); };
  }
};

// Runs each round where it is told to.
class Scripted final : public Relay {
 public:
  Scripted(const TrainingProblem& problem, Fleet& fleet, std::function<bool()> wants_card)
      : Relay(problem, fleet, make_lone_harness(fleet.machine())),
        wants_card_(std::move(wants_card)) {}

  int64_t rounds_per_wait() const override { return 1; }

 private:
  void choose_device(const Outlook& /*outlook*/, Workers& workers) override {
    if (!wants_card_()) return move_to_cpu("", workers);
    if (is_on_card()) return;
    if (!holds_card()) {
      open_card(0, [&] { return fleet().machine().make_card_backend(problem(), 0, workers); });
    }
    move_to_card("");
  }

  std::function<bool()> wants_card_;
};

Fit fit_scripted(const Problem& problem, const std::function<bool()>& wants_card) {
  Emulation emulation;
  TrainerTools tools = tools_for(problem.params);
  tools.make_backend = [&](const TrainingProblem& binned, Workers&) {
    return std::make_unique<Scripted>(binned, emulation.fleet, wants_card);
  };
  return fit_with(problem, tools);
}

Problem small_problem(int64_t rounds) {
  Problem problem =
      short_problem({.rows = 50, .features = 3, .classes = 2, .evaluation_sets = 1}, 2);
  problem.params.n_estimators = rounds;
  problem.params.max_bin = 8;
  problem.params.subsample = 0.8;
  return problem;
}

// Calls fit() with a fault at each allocation and each kernel in turn.
void with_every_fault(const std::function<void()>& fit) {
  const auto start = [] {
    emulator::reset();
    emulator::set_checks({.accesses = false});
    EXPECT_EQ(release_cache(), 0U);
  };
  start();
  fit();
  const emulator::Counters all = emulator::counters();
  EXPECT_GT(std::min(all.allocations, all.kernel_launches), 20U);
  for (const auto& [inject, count] : {std::pair(&emulator::inject_out_of_memory, all.allocations),
                                      {&emulator::inject_launch_fault, all.kernel_launches}}) {
    for (uint64_t nth = 1; nth <= count && !::testing::Test::HasFailure(); ++nth) {
      SCOPED_TRACE(nth);
      start();
      inject(nth);
      fit();
    }
  }
}

TEST_F(HandOver, AtAnyRoundInEitherDirectionGivesTheCpusModel) {
  const Problem problem = small_problem(6);
  const std::string expected = fingerprint(problem.fit());
  for (const bool starts_on_card : {false, true}) {
    for (int turn = 1; turn < 6; ++turn) {
      int round = 0;
      const Fit fit = fit_scripted(problem, [&] { return (round++ < turn) == starts_on_card; });
      EXPECT_TRUE(fingerprint(fit) == expected);
      EXPECT_EQ(devices_of(fit), starts_on_card ? "cuda:0 cpu" : "cpu cuda:0");
      EXPECT_EQ(fit.report.stretches.at(1).first_round, turn);
    }
  }
}

TEST_F(HandOver, BackAndForthWithEveryFeature) {
  emulator::set_checks({.accesses = false});
  for (uint64_t seed = 200; seed < 240; ++seed) {
    const Problem problem = random_problem(seed, 300);
    Draws draws(seed);
    const Fit fit = fit_scripted(problem, [&] { return draws.chance(0.4); });
    EXPECT_TRUE(fingerprint(fit) == fingerprint(problem.fit())) << problem.description();
  }
}

TEST_F(HandOver, ASoundCardPassesItsTrialWithEveryFeature) {
  emulator::set_checks({.accesses = false});
  int taken_over = 0;
  for (uint64_t seed = 300; seed < 340; ++seed) {
    Problem problem = random_problem(seed, 300);
    problem.params.n_estimators = 10;
    Emulation emulation;
    const Fit fit = emulation.fit(problem);
    EXPECT_EQ(fit.report.warnings, std::vector<std::string>()) << problem.description();
    EXPECT_TRUE(fingerprint(fit) == fingerprint(problem.fit())) << problem.description();
    taken_over += devices_of(fit) == "cpu cuda:0" ? 1 : 0;
  }
  EXPECT_GT(taken_over, 25);
}

TEST_F(HandOver, AFaultAtAnyAllocationOrLaunchGivesTheCpusModel) {
  const Problem problem = small_problem(9);
  const std::string expected = fingerprint(problem.fit());
  std::set<std::string> routes;
  // Without a fault, the first fit has a trial and a hand-over, and the second starts on the card.
  with_every_fault([&] {
    Emulation emulation;
    emulation.machine.cpu_speed.per_level = 1;
    const Fit first = emulation.fit(problem);
    const Fit second = emulation.fit(problem);
    EXPECT_TRUE(fingerprint(first) == expected && fingerprint(second) == expected);
    routes.insert(message(devices_of(first), ", ", devices_of(second), ", ",
                          first.report.warnings.size() + second.report.warnings.size()));
  });
  EXPECT_EQ(routes, (std::set<std::string>{"cpu cuda:0, cuda:0, 0", "cpu, cpu, 1",
                                           "cpu cuda:0, cpu, 1", "cpu cuda:0, cuda:0 cpu, 1"}));
}

TEST_F(HandOver, ALoneSmallFitMakesNoCallOfCuda) {
  Problem problem = small_problem(100);
  problem.params.device = "auto";
  emulator::reset_counters();
  predictions(problem.fit().model, problem.sets[0].table(), Scale::kRaw, problem.params);
  EXPECT_EQ(process_fleet().status(0).readiness, Readiness::kCold);
  EXPECT_EQ(emulator::counters().contexts, 0U);
}

TEST_F(Batches, ManyModelsTakeNoMoreLaunchesOrWaitsThanOne) {
  emulator::set_checks({.accesses = false});
  Params on_card;
  on_card.device = "cuda";
  // Less those of one round, which leaves out the upload of each fold.
  const auto counts_of = [&](int folds, int candidates) {
    emulator::Counters counts[2];
    for (const int64_t rounds : {1, 34}) {
      Search search;
      for (int number = 0; number < folds; ++number) {
        const Problem fold = make_problem({.rows = 60 + number, .evaluation_sets = 1}, number);
        std::vector<Params> each(candidates, fold.params);
        for (int index = 0; index < candidates; ++index) {
          each[index].n_estimators = rounds;
          each[index].max_bin = 8;
          each[index].max_depth = 3 - index % 2;
          each[index].reg_alpha = index;
        }
        search.add_fold(fold, each);
      }
      emulator::reset_counters();
      search.finish(*train_many(search.jobs, on_card));
      counts[rounds > 1 ? 1 : 0] = emulator::counters();
    }
    return std::pair(counts[1].launches - counts[0].launches,
                     counts[1].host_waits - counts[0].host_waits);
  };
  const auto one = counts_of(1, 1);
  EXPECT_GT(one.first, 33U * 3);
  EXPECT_EQ(counts_of(3, 4), one);
}

TEST_F(Batches, AConvoyOfAnyFitsGivesTheCpusModels) {
  emulator::set_checks({.accesses = false});
  emulator::set_device_description({.count = 2});
  Params on_card;
  on_card.device = "cuda:1";
  Search search;
  for (uint64_t seed = 400; seed < 420; ++seed) {
    const Problem problem = random_problem(seed, 200);
    search.add_fold(problem, {problem.params});
  }
  for (const Fit& fit : search.finish(*train_many(search.jobs, on_card))) {
    EXPECT_EQ(devices_of(fit), "cuda:1");
  }
}

TEST_F(Batches, AFaultAtAnyAllocationOrLaunchGivesTheCpusModels) {
  const Problem problem = small_problem(2);
  Params deeper = problem.params;
  deeper.max_depth = 3;
  Search search;
  search.add_fold(problem, {problem.params, deeper, problem.params});
  int64_t warned = 0;
  with_every_fault([&] {
    Emulation emulation;
    emulation.machine.on_card = emulation.machine.on_cpu;
    emulation.fit(small_problem(9));
    Batch batch(search.jobs, {Device::Kind::kAuto}, tools_for({}), emulation.fleet);
    for (const Fit& fit : search.finish(batch)) warned += std::ssize(fit.report.warnings);
  });
  EXPECT_GT(warned, 40);
}

}  // namespace
}  // namespace hornbeam::testing
