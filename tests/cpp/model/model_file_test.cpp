#include "model/model_file.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "support/errors.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

Problem small_problem() {
  Problem problem = make_problem({.rows = 200, .features = 4, .classes = 3, .untidy = true}, 1);
  Rows& rows = problem.sets[0];
  for (int64_t row = 0; row < rows.size(); ++row) {
    rows.columns[0][row] = std::fmod(rows.targets[row] * 2 + static_cast<double>(row % 3), 5);
  }
  problem.params.categorical_features = {0};
  problem.params.n_estimators = 2;
  problem.params.max_depth = 2;
  return problem;
}

TEST(ModelFile, ReadsBackWhole) {
  const Problem problem = small_problem();
  Model model = problem.fit().model;
  model.attributes["bytes"] = std::string("a\0b", 3);
  const Model loaded = model_from_bytes(model_to_bytes(model));
  EXPECT_EQ(loaded.attributes, model.attributes);
  EXPECT_EQ(loaded.intercepts, model.intercepts);
  EXPECT_EQ(loaded.tree_starts, model.tree_starts);
  EXPECT_TRUE(loaded.nodes == model.nodes);
  EXPECT_TRUE(loaded.category_sets == model.category_sets);
  EXPECT_TRUE(model_to_bytes(loaded) == model_to_bytes(model));
}

TEST(ModelFile, DamagedEncodingsAndSetsAreRefused) {
  const Model whole = small_problem().fit().model;
  const auto split = std::ranges::find(whole.nodes, 0, &Node::category_set) - whole.nodes.begin();
  ASSERT_LT(split, std::ssize(whole.nodes));
  const std::vector<std::pair<std::function<void(Model&)>, std::string>> damages{
      {[](Model& model) { model.encodings[0].feature = 4; }, "no column"},
      {[](Model& model) { model.encodings[0].feature = -1; }, "no column"},
      {[](Model& model) { model.encodings[0].values.clear(); }, "no values"},
      {[](Model& model) { model.encodings[0].lookup = Lookup{4}; }, "look-up"},
      {[](Model& model) { model.encodings[0].lookup = Lookup::kZeroIsMissing; },
       "set of categories"},
      {[](Model& model) { model.encodings[0].feature = 1; }, "not of its column"},
      {[](Model& model) { model.encodings.clear(); }, "not of its column"},
      {[](Model& model) { model.encodings[0].values[1] = 255; }, "set of categories"},
      {[](Model& model) { model.encodings[0].values[1] = -1; }, "set of categories"},
      {[](Model& model) { model.encodings[0].values[1] = 0.5; }, "set of categories"},
      {[](Model& model) { model.category_sets.pop_back(); }, "set of categories"},
      {[&](Model& model) { model.nodes[split].encoding = -1; }, "set of categories"},
      {[](Model& model) { model.link_function = Link::kLog; }, "link"},
      {[](Model& model) { model.task = Task::kRanking; }, "task"},
      {[](Model& model) { model.objective = Objective{99}; }, "objective is unknown"}};
  for (const auto& [damage, cause] : damages) {
    Model model = whole;
    damage(model);
    EXPECT_TRUE(is_refused([&] { model_from_bytes(model_to_bytes(model)); }, cause));
  }
}

TEST(ModelFile, EveryTruncationAndEveryFlippedBitIsRefused) {
  const std::string bytes = model_to_bytes(small_problem().fit().model);
  for (size_t size = 1; size < bytes.size(); ++size) {
    ASSERT_TRUE(is_refused([&] { model_from_bytes(bytes.substr(0, size)); }, "truncated")) << size;
  }
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    ASSERT_TRUE(is_refused([&] { model_from_bytes(damaged); }, "model file")) << bit;
  }
  EXPECT_TRUE(is_refused([&] { model_from_bytes(bytes + "x"); }, "damaged"));
  EXPECT_TRUE(is_refused([] { model_from_bytes("{\"learner\": {}}"); }, "not a hornbeam model"));
  EXPECT_TRUE(is_refused([] { model_from_bytes(""); }, "empty"));
}

}  // namespace
}  // namespace hornbeam::testing
