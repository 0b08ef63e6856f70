#include <array>
#include <cmath>
#include <thread>

#include "cuda/emulated_card.h"
#include "cuda/tuned.h"

namespace hornbeam::testing {
namespace {

class Prediction : public EmulatedCard {
 protected:
  Prediction() : problem_(make_problem({.rows = 700, .classes = 3, .untidy = true}, 5)) {
    problem_.params.n_estimators = 6;
    model_ = problem_.fit().model;
  }

  std::vector<double> predict(const Predictor& predictor, const Table& table, Scale scale,
                              std::span<const double> margins = {}) const {
    Workers workers(1);
    std::vector<double> result(table.rows * model_.outputs());
    predictor.predict({encoded_inputs(model_, table), scale, result, margins}, workers);
    return result;
  }

  Problem problem_;
  Model model_;
};

TEST_F(Prediction, AnyChunkingGivesTheSameBitsInBoundedMemory) {
  const Table table = problem_.sets[0].table();
  for (const int32_t shared_bytes : {0, 48 << 10}) {
    const auto predictor =
        cuda::make_predictor(cuda::flatten(model_), 0,
                             {.predict_chunk_bytes = 3000, .predict_shared_bytes = shared_bytes});
    for (const Scale scale : {Scale::kRaw, Scale::kResponse}) {
      EXPECT_TRUE(predict(*predictor, table, scale) == predictions(model_, table, scale));
    }
    EXPECT_EQ(release_cache(), 0U);
  }
  emulator::reset_counters();
  predict(*cuda::make_predictor(cuda::flatten(model_), 0, {.predict_chunk_bytes = 3000}), table,
          Scale::kRaw);
  EXPECT_LE(emulator::counters().peak_device_bytes, 16 * model_.nodes.size() + 8000);
}

TEST_F(Prediction, MarginsAndCategoriesInEveryChunk) {
  problem_ = make_problem({.rows = 700, .classes = 3}, 5);
  problem_.params.n_estimators = 6;
  make_categorical(problem_, 0, 20);
  make_categorical(problem_, 1, 300);
  model_ = problem_.fit().model;
  ASSERT_FALSE(model_.category_sets.empty());
  std::ranges::copy(std::array{std::nan(""), -1.0, 0.5, 1e9}, problem_.sets[0].columns[0].begin());
  const Table table = problem_.sets[0].table();
  const std::vector<double> margins = predictions(model_, table, Scale::kResponse);
  std::vector<double> expected(margins.size());
  Ensemble(model_).predict(table, Scale::kResponse, {}, expected, margins);
  const auto predictor =
      cuda::make_predictor(cuda::flatten(model_), 0, {.predict_chunk_bytes = 3000});
  EXPECT_TRUE(predict(*predictor, table, Scale::kResponse, margins) == expected);
}

TEST_F(Prediction, FindsTheLeavesOfManyTrees) {
  problem_.params.n_estimators = 25;
  problem_.params.max_depth = 3;
  const Ensemble ensemble(problem_.fit().model);
  const Table table = problem_.sets[0].table();
  const auto leaves_on = [&](const char* device) {
    std::vector<int32_t> leaves(table.rows * ensemble.model().trees());
    ensemble.find_leaves(table, {.device = device}, leaves);
    return leaves;
  };
  EXPECT_TRUE(leaves_on("cuda") == leaves_on("cpu"));
}

TEST_F(Prediction, ReadsNarrowTypesAtAnyStride) {
  const Rows& rows = problem_.sets[0];
  const int64_t features = model_.features;
  std::vector<float> by_row(rows.size() * features);
  Table table{rows.size(), {}};
  for (int64_t feature = 0; feature < features; ++feature) {
    for (int64_t row = 0; row < rows.size(); ++row) {
      by_row[row * features + feature] = static_cast<float>(rows.columns[feature][row]);
    }
    const float* last = &by_row[(rows.size() - 1) * features + feature];
    table.columns.push_back(
        {reinterpret_cast<const std::byte*>(last), -4 * features, ElementType::kFloat32});
  }
  const int8_t constant = -1;
  table.columns[1] = {reinterpret_cast<const std::byte*>(&constant), 0, ElementType::kInt8};
  EXPECT_TRUE(predict(*cuda::make_predictor(cuda::flatten(model_), 0), table, Scale::kResponse) ==
              predictions(model_, table, Scale::kResponse));
}

TEST_F(Prediction, AModelWithoutTreesGivesItsIntercepts) {
  model_.keep_rounds(0);
  const Table table = problem_.sets[0].table();
  EXPECT_TRUE(predict(*cuda::make_predictor(cuda::flatten(model_), 0), table, Scale::kRaw) ==
              predictions(model_, table, Scale::kRaw));
}

TEST_F(Prediction, ThreadsShareAPredictor) {
  const Table table = problem_.sets[0].table();
  const auto predictor =
      cuda::make_predictor(cuda::flatten(model_), 0, {.predict_chunk_bytes = 10'000});
  std::vector<std::vector<double>> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (std::vector<double>& result : results) {
    threads.emplace_back([&] { result = predict(*predictor, table, Scale::kRaw); });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::vector<double>& result : results) {
    EXPECT_TRUE(result == predictions(model_, table, Scale::kRaw));
  }
}

}  // namespace
}  // namespace hornbeam::testing
