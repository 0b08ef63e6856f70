#include "cuda/emulated_card.h"

#include <algorithm>

#include "cpu/binning.h"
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

Trainer cuda_trainer(const Problem& problem, const cuda::Tuning& tuning, Workers& workers) {
  TrainerTools tools;
  tools.bin = cpu::bin_table;
  tools.make_backend = [tuning](const TrainingProblem& binned, Workers& team) {
    return cuda::make_training_backend(binned, 0, tuning, team);
  };
  tools.predict = [](const Model& model, const Table& table, std::span<double> scores,
                     Workers& team) {
    cpu::make_predictor(model)->predict(table, Scale::kRaw, scores, team);
  };
  return {problem.objective, problem.outputs, problem.labelled(), problem.params, tools, workers};
}

Fit fit_on_cuda(const Problem& problem, const cuda::Tuning& tuning) {
  release_cache();
  Workers workers(1);
  Trainer trainer = cuda_trainer(problem, tuning, workers);
  trainer.run(problem.params.n_estimators, workers);
  return std::move(trainer).finish();
}

::testing::AssertionResult matches_cpu(const Problem& problem, const cuda::Tuning& tuning) {
  if (fingerprint(fit_on_cuda(problem, tuning)) == fingerprint(problem.fit())) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "the models differ for " << problem.description();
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
