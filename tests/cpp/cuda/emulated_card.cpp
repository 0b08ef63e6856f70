#include "cuda/emulated_card.h"

#include <algorithm>

#include "cpu/binning.h"
#include "cpu/cpu_backend.h"
#include "cuda/tuned.h"

namespace hornbeam::testing {

void EmulatedCard::TearDown() {
  EXPECT_EQ(emulator::violations(), std::vector<std::string>{});
  EXPECT_EQ(emulator::counters().live_device_bytes, 0U);
  emulator::reset();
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
