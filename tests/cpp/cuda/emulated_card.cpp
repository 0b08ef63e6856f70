#include "cuda/emulated_card.h"

#include <algorithm>
#include <cmath>

#include "cpu/cpu_backend.h"
#include "cuda/memory.h"
#include "cuda/tuned.h"

namespace hornbeam::testing {
namespace {

// Other suites leave blocks in the cache, and a test may have taken the cards away.
uint64_t start_afresh() {
  emulator::reset();
  emulator::set_device_description({.count = 4});
  const uint64_t live_bytes = release_cache();
  emulator::reset();
  return live_bytes;
}

}  // namespace

void EmulatedCard::SetUp() { start_afresh(); }

void EmulatedCard::TearDown() {
  EXPECT_EQ(emulator::violations(), std::vector<std::string>{});
  EXPECT_EQ(start_afresh(), 0U);
}

uint64_t release_cache() {
  int cards = 0;
  cudaGetDeviceCount(&cards);
  for (int card = 0; card < cards; ++card) {
    const cuda::DeviceScope scope(card);
    cuda::release_cached_memory();
  }
  return emulator::counters().live_device_bytes;
}

cuda::Tuning random_tuning(uint64_t seed) {
  uint64_t draws = 0;
  const auto one_of = [&](std::initializer_list<int32_t> values) {
    return values.begin()[scramble(seed * 64 + ++draws) % values.size()];
  };
  return {.rounds_per_wait = one_of({1, 3, 32}),
          .trees_at_once = one_of({1, 2, 128}),
          .unrolled_depth = one_of({0, 11}),
          .expansions = one_of({1, 2, 5, 20}),
          .slots = one_of({2, 3, 7, 64}),
          .working_bytes = one_of({1, 100'000, 1 << 30, 1 << 30}),
          .plan_bytes = one_of({1, 1 << 20}),
          .expected_tree_nodes = one_of({1, 512}),
          .upload_bytes = one_of({1000, 1 << 20}),
          .wanted_bytes = seed % 2 == 0 ? 5000 : 1 << 20,
          .direct_rows = one_of({0, 3, 128}),
          .histogram_block_rows = one_of({1, 50, 384}),
          .histogram_windows = one_of({1, 64}),
          .histogram_shared_bytes = one_of({4096, 1 << 16}),
          .shared_maxima = one_of({0, 16, 4096}),
          .shared_leaves = one_of({0, 5, 1024}),
          .shared_selections = one_of({0, 5, 256}),
          .shared_query_rows = one_of({0, 10, 1024}),
          .sorted_tile_rows = one_of({8, 64, 2048}),
          .sparse_children = one_of({1, 3, 128}),
          .least_chunk_rows = one_of({512, 1024, 2048})};
}

TrainerTools cuda_tools(const cuda::Tuning& tuning) {
  TrainerTools tools = tools_for({});
  tools.make_backend = [tuning](const TrainingProblem& binned, Workers& team) {
    return team.cluster().is_alone()
               ? cuda::make_training_backend(binned, 0, tuning, team)
               : cpu::make_member_backend(binned, cuda::make_row_passes(binned, 0, tuning, team));
  };
  return tools;
}

Trainer cuda_trainer(const Problem& problem, const cuda::Tuning& tuning, Workers& workers) {
  return {problem.goal, problem.labelled(), problem.params, cuda_tools(tuning), workers};
}

Fit fit_with(const Problem& problem, const TrainerTools& tools) {
  release_cache();
  Workers workers(1);
  Training training(problem.goal, problem.labelled(), problem.params, tools);
  training.run({}, workers);
  return std::move(training).finish().value();  // NOLINT(bugprone-unchecked-optional-access)
}

Fit fit_on_cuda(const Problem& problem, const cuda::Tuning& tuning) {
  return fit_with(problem, cuda_tools(tuning));
}

::testing::AssertionResult matches_cpu(const Problem& problem, const cuda::Tuning& tuning) {
  if (fingerprint(fit_on_cuda(problem, tuning)) == fingerprint(problem.fit())) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "the models differ for " << problem.description();
}

void in_every_order(const std::function<void()>& body) {
  using enum emulator::Order;
  for (const emulator::Order order : {kForward, kReverse, kRandom}) {
    SCOPED_TRACE(message("order ", static_cast<int>(order)));
    emulator::set_order(order, 7);
    body();
  }
}

Problem short_problem(const Shape& shape, int64_t depth) {
  Problem problem = make_problem(shape, 3);
  problem.params.n_estimators = 2;
  problem.params.max_depth = depth;
  problem.params.max_bin = 32;
  return problem;
}

void group_into_queries(Problem& problem, const std::vector<int64_t>& lengths) {
  problem.goal = {Task::kRanking};
  for (Rows& rows : problem.sets) {
    for (double& target : rows.targets) target = std::clamp(std::round(target), 0.0, 4.0);
    for (int64_t query = 0; std::ssize(rows.queries) < rows.size(); ++query) {
      const int64_t end = std::ssize(rows.queries) + lengths[query % lengths.size()];
      rows.queries.resize(std::min(end, rows.size()), query);
    }
  }
}

void make_categorical(Problem& problem, int32_t column, int32_t categories) {
  problem.params.categorical_features.push_back(column);
  for (Rows& rows : problem.sets) {
    for (double& value : rows.columns[column]) {
      const double step = std::floor((0.5 + 0.499 * std::erf(value)) * categories);
      value = std::fmod(101 * step, categories);
    }
  }
}

void make_sparse(Problem& problem, size_t first_column) {
  for (Rows& rows : problem.sets) {
    std::vector<bool> which(rows.columns.size());
    for (size_t column = first_column; column < which.size(); ++column) {
      which[column] = true;
      for (size_t row = 0; row < rows.columns[column].size(); ++row) {
        if ((row + column) % 20 != 0) rows.columns[column][row] = 0;
      }
    }
    rows.store_sparsely(which);
  }
  Workers workers(1);
  const Table table = problem.sets[0].table();
  EXPECT_EQ(tools_for({}).bin(table, Cuts(table.features()), workers).dense_columns, first_column);
}

int32_t depth_of(std::span<const Node> tree) {
  std::vector<int32_t> depths(tree.size());
  for (size_t node = 0; node < tree.size(); ++node) {
    if (tree[node].is_leaf()) continue;
    depths[tree[node].left] = depths[tree[node].left + 1] = depths[node] + 1;
  }
  return std::ranges::max(depths);
}

}  // namespace hornbeam::testing
