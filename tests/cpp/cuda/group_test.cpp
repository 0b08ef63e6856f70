// Models that train together give what each would alone, for the launches of one.
#include <deque>
#include <iostream>
#include <map>

#include "cuda/tuned.h"
#include "cuda/twins.h"
#include "support/draws.h"

namespace hornbeam::testing {
namespace {

using Group = EmulatedCard;

Problem fold(int64_t rows, uint64_t seed, int32_t classes = 0) {
  Problem problem =
      make_problem({.rows = rows, .features = 4, .classes = classes, .evaluation_sets = 1}, seed);
  problem.params.max_bin = 8;
  problem.params.max_depth = 2;
  return problem;
}

Params with_depth(Params params, int64_t depth) {
  params.max_depth = depth;
  return params;
}

Params draw_candidate(Params params, Draws& draws) {
  params.max_depth = draws.between(1, 4);
  params.max_leaves = kNone;
  if (draws.chance(0.3)) params.max_leaves = draws.between(2, 9);
  params.learning_rate = draws.one_of({0.1, 0.7});
  params.reg_lambda = draws.one_of({0.0, 5.0});
  params.subsample = draws.one_of({1.0, 0.7});
  params.colsample_bytree = draws.one_of({1.0, 1.0, 0.5});
  return params;
}

// Few drawn problems have the same objective, so these are sorted into those that can share a wave.
std::vector<std::vector<std::unique_ptr<Subject>>> subjects_by_kind(uint64_t count, size_t most) {
  std::map<std::tuple<Objective, int32_t, int32_t>, std::vector<std::unique_ptr<Subject>>> kinds;
  for (uint64_t seed = 3000; seed < 3000 + count; ++seed) {
    auto subject = std::make_unique<Subject>(seed % 3 == 0 ? drop_in_growth_problem(seed, 150)
                                                           : random_problem(seed, 150));
    const TrainingProblem& binned = subject->binned();
    auto& alike =
        kinds[{binned.loss.objective, binned.loss.outputs, binned.training_set().bins.code_bytes}];
    if (alike.size() < most) alike.push_back(std::move(subject));
  }
  std::vector<std::vector<std::unique_ptr<Subject>>> lists;
  for (auto& [kind, alike] : kinds) {
    if (alike.size() > 1) lists.push_back(std::move(alike));
  }
  return lists;
}

TEST_F(Group, AnyMixOfProblemsAndSettingsGivesTheCpusResults) {
  uint64_t seed = 0;
  for (const auto& alike : subjects_by_kind(100, 4)) {
    SCOPED_TRACE(message("mix ", ++seed));
    emulator::set_order(static_cast<emulator::Order>(seed % 3), seed);
    release_cache();
    Draws draws(seed);
    cuda::Tuning tuning = seed % 2 == 0 ? cuda::Tuning{} : random_tuning(seed);
    tuning.working_bytes = cuda::Tuning{}.working_bytes;
    const auto group = cuda::make_training_group(0, tuning);
    std::vector<Twins> models;
    models.reserve(alike.size() + 2);
    for (const auto& subject : alike) {
      models.emplace_back(*group, *subject, subject->next_rounds(draws.between(1, 2)));
    }
    for (int candidate = 0; candidate < 2; ++candidate) {
      const Params params = draw_candidate(alike[0]->params(), draws);
      models.emplace_back(*group, *alike[0], alike[0]->next_rounds(draws.between(1, 2), params));
    }
    emulator::reset_counters();
    ASSERT_TRUE(run_like_cpu(*group, models));
    ASSERT_EQ(emulator::counters().graphs_built, 1U);
    ASSERT_TRUE(have_cpu_scores(models));
  }
}

TEST_F(Group, MembersJoinLeaveAndSitOut) {
  std::deque<Subject> subjects;
  subjects.emplace_back(fold(100, 1));
  subjects.emplace_back(fold(131, 2));
  subjects.emplace_back(fold(90, 3, 3));
  in_every_order([&] {
    Draws draws(5);
    const auto group = cuda::make_training_group(0, {.rounds_per_wait = 2, .trees_at_once = 2});
    std::vector<Twins> models;
    for (int run = 0; run < 6; ++run) {
      for (int i = 0; i < 2; ++i) models.emplace_back(*group, subjects[draws.between(0, 2)]);
      if (run > 0) models.erase(models.begin() + draws.between(0, std::ssize(models) - 1));
      for (Twins& model : models) {
        Subject& subject = *std::ranges::find(subjects, model.problem,
                                              [](const Subject& own) { return &own.binned(); });
        model.script =
            subject.next_rounds(draws.between(0, 3), draw_candidate(subject.params(), draws));
      }
      ASSERT_TRUE(run_like_cpu(*group, std::span(models).subspan(run % 2))) << "run " << run;
      ASSERT_TRUE(have_cpu_scores(models)) << "run " << run;
    }
  });
}

TEST_F(Group, EachMemberHasItsOwnWrittenScoresAndOutsideGradients) {
  Subject subject(fold(100, 1, 3));
  const auto group = cuda::make_training_group(0);
  Draws draws(1);
  std::vector<std::vector<GradientPair>> gradients(3, std::vector<GradientPair>(300));
  std::vector<Twins> models;
  for (size_t i = 0; i < gradients.size(); ++i) {
    Twins& model = models.emplace_back(*group, subject, subject.next_rounds(2));
    for (GradientPair& pair : gradients[i]) pair = {static_cast<float>(draws.normal() / 8), 0.5F};
    model.script.rounds[i % 2].outside_gradients = gradients[i];
    if (i == 2) continue;
    std::vector<double> scores(3 * subject.binned().sets[i].rows());
    for (double& score : scores) score = draws.normal();
    model.member->write_scores(i, scores);
    model.on_cpu->write_scores(i, scores);
  }
  EXPECT_TRUE(run_like_cpu(*group, models));
  EXPECT_TRUE(have_cpu_scores(models));
}

TEST_F(Group, OrderedMetricsAndLongQueriesHaveRoomForEachModel) {
  std::deque<Subject> subjects;
  for (const int64_t rows : {600, 1200, 900}) {
    Problem problem = fold(rows, rows, 2);
    if (rows != 1200) problem.params.eval_metric = {"auc", "log_loss"};
    subjects.emplace_back(problem);
    problem = fold(rows / 10, rows);
    group_into_queries(problem, {5, rows / 60});
    subjects.emplace_back(problem);
  }
  const auto group = cuda::make_training_group(0, {.shared_query_rows = 10, .sorted_tile_rows = 8});
  std::vector<Twins> models;
  models.reserve(subjects.size());
  for (Subject& subject : subjects) models.emplace_back(*group, subject, subject.next_rounds(2));
  in_every_order([&] { EXPECT_TRUE(run_like_cpu(*group, models)); });
}

TEST_F(Group, ALogThatIsShorterThanARoundIsEmptiedForAllModels) {
  emulator::set_checks({.accesses = false});
  constexpr int32_t kClasses = 12;
  Subject subject(fold(64, 1, kClasses));
  Params params = with_depth(subject.params(), 20);
  params.min_child_weight = 0.0;
  const auto group =
      cuda::make_training_group(0, {.trees_at_once = 1, .slots = 4, .working_bytes = 200'000});
  std::vector<Twins> models;
  for (const int rounds : {1, 2}) {
    models.emplace_back(*group, subject, subject.next_rounds(rounds, params));
  }
  emulator::reset_counters();
  EXPECT_TRUE(run_like_cpu(*group, models));
  EXPECT_EQ(emulator::counters().graph_launches, 2U * kClasses);
  EXPECT_GE(emulator::counters().host_waits, 4U);
}

// Candidates of depths 1 to 4, with and without sampling, on four folds. The first is the deepest.
struct Search {
  explicit Search(int count, int64_t rounds, const cuda::Tuning& tuning = {})
      : group(cuda::make_training_group(0, tuning)) {
    for (int i = 0; i < std::min(count, 4); ++i) folds.emplace_back(fold(62 + i, i));
    for (int i = 0; i < count; ++i) {
      Subject& subject = folds[i % 4];
      Params params = with_depth(subject.params(), 4 - i / 2 % 4);
      params.subsample = params.colsample_bytree = i % 3 == 0 ? 0.7 : 1.0;
      models.emplace_back(*group, subject, subject.next_rounds(rounds - i % 2, params));
    }
  }

  emulator::Counters count_run(size_t first, size_t count) {
    emulator::reset_counters();
    EXPECT_TRUE(run_like_cpu(*group, std::span(models).subspan(first, count)));
    return emulator::counters();
  }
  emulator::Counters count_run() { return count_run(0, models.size()); }

  std::deque<Subject> folds;
  std::unique_ptr<TrainingGroup> group;
  std::vector<Twins> models;
};

TEST_F(Group, ManyModelsTakeTheLaunchesAndWaitsOfOne) {
  emulator::set_checks({.accesses = false});
  Search one(1, 4);
  Search many(64, 4);
  for (const char* batch : {"first", "second"}) {
    const emulator::Counters alone = one.count_run();
    const emulator::Counters together = many.count_run();
    std::cout << batch << " batch of 64 models: " << together.launches << " launches, "
              << together.host_waits << " waits\n";
    EXPECT_EQ(together.launches, alone.launches) << batch;
    EXPECT_EQ(together.host_waits, 1U) << batch;
  }
}

TEST_F(Group, MemoryAndGraphsLastWhileModelsChangeOrTakeTurns) {
  Search search(8, 3);
  const auto take_turns = [&] {
    uint64_t made = 0;
    for (const auto& [first, count] : {std::pair{0, 8}, {0, 1}, {4, 1}, {7, 1}}) {
      const emulator::Counters counts = search.count_run(first, count);
      made += counts.allocations + counts.graphs_built;
    }
    return made;
  };
  EXPECT_GT(take_turns(), 0U);
  EXPECT_EQ(take_turns(), 0U);
  EXPECT_EQ(search.count_run(1, 6).graphs_built, 0U);
  // A graph for eight would leave most of the card idle.
  EXPECT_EQ(search.count_run(0, 3).graphs_built, 1U);
  // One of these four samples its columns, and then two do.
  search.count_run(2, 4);
  EXPECT_EQ(search.count_run(3, 4).graphs_built, 1U);
}

TEST_F(Group, CandidatesShareTheirDataAndPanels) {
  emulator::set_checks({.accesses = false});
  constexpr int64_t kRows = 640;
  constexpr int32_t kFeatures = 480;
  Subject subject(short_problem({.rows = kRows, .features = kFeatures}, 1));
  Subject copy(short_problem({.rows = kRows, .features = kFeatures}, 1));
  const Script script = subject.next_rounds(1);
  const auto group = cuda::make_training_group(0);
  std::vector<Twins> models;
  const auto bytes_to_add = [&](const Subject& added) {
    const uint64_t before = release_cache();
    models.emplace_back(*group, added, script);
    return release_cache() - before;
  };
  EXPECT_GT(bytes_to_add(subject), kRows * kFeatures);
  EXPECT_EQ(bytes_to_add(subject), kRows * sizeof(double));
  EXPECT_GT(bytes_to_add(copy), kRows * kFeatures);

  const uint64_t resident = release_cache();
  ASSERT_TRUE(run_like_cpu(*group, std::span(models).first(2)));
  const uint64_t sharing = release_cache();
  ASSERT_TRUE(run_like_cpu(*group, std::span(models).last(2)));
  EXPECT_GT(sharing, resident);
  EXPECT_GE(release_cache(), sharing + kRows * kFeatures);
}

TEST_F(Group, ModelsThatDoNotFitTogetherTakeTurns) {
  EXPECT_EQ(Search(6, 2, {.models_at_once = 4}).count_run().host_waits, 2U);
  release_cache();
  emulator::set_device_description({.memory_bytes = 1 << 20});
  const uint64_t waits = Search(12, 2).count_run().host_waits;
  EXPECT_GT(waits, 1U);
  EXPECT_LT(waits, 12U);
}

TEST_F(Group, WorkingMemoryStaysWithinHalfOfTheCardAsItsUseChanges) {
  constexpr uint64_t kCardBytes = 4 << 20;
  emulator::set_checks({.accesses = false});
  emulator::set_device_description({.memory_bytes = kCardBytes});
  // Large histograms, and then long row lists.
  Problem wide = short_problem({.rows = 300, .features = 16}, 4);
  wide.params.max_bin = 256;
  Subject subjects[] = {Subject(wide), Subject(short_problem({.rows = 10'000, .features = 1}, 1))};
  const auto group = cuda::make_training_group(0);
  std::vector<Twins> models;
  models.reserve(12);
  for (int i = 0; i < 12; ++i) {
    models.emplace_back(*group, subjects[i / 6], subjects[i / 6].next_rounds(1));
  }
  const uint64_t resident = release_cache();
  for (const size_t first : {0, 6}) {
    EXPECT_TRUE(run_like_cpu(*group, std::span(models).subspan(first, 6)));
    EXPECT_LE(release_cache() - resident, (kCardBytes - resident) / 2);
  }
}

TEST_F(Group, WorkingMemoryMakesWayForANewMember) {
  Search search(2, 2);
  const uint64_t resident = release_cache();
  search.count_run();
  emulator::set_device_description({.memory_bytes = release_cache()});
  const Subject late(fold(60, 9));
  const Twins newcomer(*search.group, late);
  EXPECT_LT(release_cache(), 2 * resident);
  search.count_run();
}

TEST_F(Group, AFaultAnywhereLeaksNothing) {
  std::deque<Subject> subjects;
  std::vector<Script> scripts;
  for (const int32_t classes : {0, 2}) {
    Subject& subject = subjects.emplace_back(fold(30, 1, classes));
    scripts.push_back(subject.next_rounds(1, with_depth(subject.params(), 1 + classes / 2)));
  }
  const auto search = [&] {
    const auto group = cuda::make_training_group(0, {.expected_tree_nodes = 1});
    std::vector<Twins> models;
    for (const int i : {0, 0, 1}) models.emplace_back(*group, subjects[i], scripts[i]);
    EXPECT_TRUE(run_like_cpu(*group, models));
  };
  search();
  const emulator::Counters counts = emulator::counters();
  ASSERT_EQ(release_cache(), 0U);
  for (uint64_t nth = 1; nth <= counts.allocations; ++nth) {
    emulator::reset_counters();
    emulator::inject_out_of_memory(nth);
    try {
      search();
      // Where there was a cache to release, the request is made again.
      EXPECT_GT(emulator::counters().allocations, counts.allocations) << "allocation " << nth;
    } catch (const OutOfMemory&) {
    }
    ASSERT_EQ(release_cache(), 0U) << "allocation " << nth;
  }
  for (uint64_t nth = 1; nth <= counts.kernel_launches; ++nth) {
    emulator::inject_launch_fault(nth);
    EXPECT_THROW(search(), DeviceError) << "kernel " << nth;
    ASSERT_EQ(release_cache(), 0U) << "kernel " << nth;
    ASSERT_EQ(emulator::violations(), std::vector<std::string>{}) << "kernel " << nth;
    emulator::reset();
  }
}

TEST_F(Group, AnInterruptCancelsTheRunAndSparesTheOtherMembers) {
  struct Interrupted {};
  Search search(4, 6);
  for (Twins& model : search.models) model.script.settings.max_leaves = 7;
  const uint64_t kernels = search.count_run().kernel_launches;

  emulator::reset_counters();
  emulator::set_stalled(true);
  Workers impatient(1, [] { throw Interrupted{}; });
  std::vector<Errand> errands = errands_of(std::span(search.models).first(2));
  EXPECT_THROW(search.group->run(errands, impatient), Interrupted);
  emulator::set_stalled(false);
  EXPECT_LT(emulator::counters().kernel_launches, kernels * 2 / 3);

  search.count_run(2, 2);
  EXPECT_TRUE(have_cpu_scores(std::span(search.models).last(2)));
}

}  // namespace
}  // namespace hornbeam::testing
