#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "base/error.h"
#include "cpu/kernels.h"
#include "cpu/swept_forest.h"
#include "reference/plain_boosting.h"
#include "support/instruction_sets.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

// Puts values on and beside the model's thresholds, and gaps where training saw none.
Rows awkward_rows(const Model& model, Rows rows) {
  rows.margins.clear();
  int64_t row = 0;
  for (const Encoding& encoding : model.encodings) {
    const auto unseen = static_cast<double>(encoding.values.size());
    for (const double value : {-1.0, -0.0, 0.5, unseen - 1, unseen, 1e18, double{INFINITY}}) {
      rows.columns[encoding.feature][rows.size() - 1 - row++ % rows.size()] = value;
    }
  }
  for (const Node& node : model.nodes) {
    if (node.is_leaf() || node.encoding >= 0) continue;
    for (const double value : {node.threshold, std::nextafter(node.threshold, INFINITY),
                               std::nextafter(node.threshold, -INFINITY), double{NAN}}) {
      rows.columns[node.feature][row++ % rows.size()] = value;
    }
  }
  std::vector<bool> sparse(rows.columns.size());
  for (size_t column = 0; column < sparse.size(); column += 3) sparse[column] = true;
  rows.store_sparsely(sparse);
  return rows;
}

void expect_plain_predictions(const Model& model, const Rows& training) {
  const Rows rows = awkward_rows(model, training);
  const std::vector<double> raw = reference::raw_scores(model, rows, model.rounds());
  const std::vector<double> responses = predictions(model, rows.table(), Scale::kResponse);
  for (size_t first = 0; first < raw.size(); first += model.outputs()) {
    const auto expected =
        reference::response(model.link(), std::span(raw).subspan(first, model.outputs()));
    for (size_t k = 0; k < expected.size(); ++k) {
      ASSERT_NEAR(responses[first + k], expected[k], 1e-14 * std::abs(expected[k]) + 1e-300);
    }
  }
  for_each_instruction_set([&](const char* name) {
    for (const int64_t count : {1, 7, 33, 257, 513, 1 << 30}) {
      Table table = rows.table();
      table.rows = std::min(table.rows, count);
      const auto size = table.rows * model.outputs();
      EXPECT_TRUE(predictions(model, table, Scale::kRaw) ==
                  std::vector(raw.begin(), raw.begin() + size))
          << name << ", " << count << " rows";
      EXPECT_TRUE(predictions(model, table, Scale::kResponse) ==
                  std::vector(responses.begin(), responses.begin() + size))
          << name << ", " << count << " rows";
    }
  });
}

TEST(Predict, EqualsAPlainWalkInAnyBatch) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const Problem problem = random_problem(seed, 1500);
    expect_plain_predictions(problem.fit().model, problem.sets[0]);
  }
}

TEST(Predict, WithHugeTreesAndManyThresholds) {
  for (const int64_t leaves : {255, 256, 257, 3000}) {
    Problem problem = make_problem({.rows = 8000, .features = 3}, 1);
    for (int64_t row = 0; row < 8000; row += 9) problem.sets[0].columns[1][row] = NAN;
    problem.params.n_estimators = 6;
    problem.params.max_leaves = leaves;
    problem.params.max_bin = 4000;
    expect_plain_predictions(problem.fit().model, problem.sets[0]);
  }
}

// Grows by splitting a random leaf above `depth`, on thresholds that float32 cannot tell apart.
std::vector<Node> random_tree(int leaves, int depth, std::mt19937& random, int features = 12) {
  struct Draft {
    int depth = 0;
    int left = 0;
  };
  std::vector<Draft> drafts(1);
  while (std::ssize(drafts) < 2 * leaves - 1) {
    const size_t index = random() % drafts.size();
    if (drafts[index].left != 0 || drafts[index].depth == depth) continue;
    drafts[index].left = static_cast<int>(drafts.size());
    drafts.resize(drafts.size() + 2, {drafts[index].depth + 1, 0});
  }
  const std::vector<double> odd = {0.0,   -0.0,     1e-320,    -1e-50,
                                   1e300, INFINITY, -INFINITY, 1 + 1e-12};
  std::vector<Node> tree;
  for (std::vector<int> order{0}; tree.size() < order.size();) {
    const int left = drafts[order[tree.size()]].left;
    Node& node = tree.emplace_back(Node{.value = std::sin(random())});
    if (left == 0) continue;
    node.feature = static_cast<int32_t>(random() % features);
    node.left = static_cast<int32_t>(order.size());
    node.missing_left = random() % 2 == 0;
    node.threshold = random() % 20 == 0 ? odd[random() % odd.size()] : std::sin(random() % 300);
    order.insert(order.end(), {left, left + 1});
  }
  return tree;
}

TEST(Predict, WithTreesOfEveryShape) {
  using Shapes = std::vector<std::pair<int, int>>;
  const Shapes mixed = {{1, 0},  {2, 1},   {7, 3},   {16, 4},  {17, 9},   {32, 5},   {33, 30},
                        {64, 6}, {65, 30}, {128, 7}, {240, 8}, {256, 30}, {257, 30}, {450, 9}};
  const Shapes largest_sliced = {{cpu::kMostSlicedLeaves, 13}, {cpu::kMostSlicedLeaves, 60}};
  const Shapes walked = {{3, 2}, {cpu::kMostSlicedLeaves + 1, 20}};
  std::mt19937 random(1);
  for (const Shapes& shapes : {mixed, largest_sliced, walked}) {
    Model model{.features = 12, .intercepts = {0.5, -1}};
    for (const auto& [leaves, depth] : shapes) model.add_tree(random_tree(leaves, depth, random));
    // Small trees make slices the cheaper layout, wherever they are allowed.
    for (int tree = 0; tree < 40; ++tree) model.add_tree(random_tree(8, 3, random));
    model.validate();
    const Rows rows = make_problem({.rows = 1100, .features = 12}, 1).sets[0];
    expect_plain_predictions(model, rows);
    EXPECT_TRUE(predictions(model, rows.table(), Scale::kRaw) ==
                reference::raw_scores(model, rows, model.rounds()));  // With nothing missing.
  }
}

// Whatever the costs would choose.
void expect_plain_sweeps(const Model& model) {
  const Rows rows =
      awkward_rows(model, make_problem({.rows = 300, .features = model.features}, 1).sets[0]);
  const std::vector<double> expected = reference::raw_scores(model, rows, model.rounds());
  const Table table = rows.table();
  for_each_instruction_set([&](const char* name) {
    const cpu::Sweeper& sweeper = cpu::kernels_for(cpu::chosen_instruction_set()).sweeper;
    if (sweeper.sweep == nullptr) return;
    ASSERT_TRUE(cpu::SweptForest::can_hold(model, sweeper));
    const cpu::SweptForest forest(model, sweeper);
    std::vector<uint64_t> scratch(forest.scratch_words(), ~uint64_t{0});
    std::vector<double> scores;
    for (int64_t row = 0; row < rows.size(); ++row) {
      scores.insert(scores.end(), model.intercepts.begin(), model.intercepts.end());
      forest.add_trees(cpu::InputView(table), row, scratch.data(), 1,
                       &scores[row * model.outputs()]);
    }
    EXPECT_TRUE(scores == expected) << name;
  });
}

TEST(Predict, SweepsHoldAnyCountOfTreesInputsAndThresholds) {
  std::mt19937 random(2);
  // One input has more thresholds than a probe, and hundreds fill several pages.
  for (const int features : {1, 16, 17, 129, 400}) {
    for (const int trees : {3, 33, 66, 129}) {
      SCOPED_TRACE(message(features, " features, ", trees, " trees"));
      Model model{.features = features, .intercepts = {0.5, -1, 2}};
      for (int tree = 0; tree < trees; ++tree) {
        const int leaves = tree == 1 ? cpu::kFirstSweptLeaf : 1 + tree % 20;
        model.add_tree(random_tree(leaves, 60, random, features));
      }
      model.validate();
      expect_plain_sweeps(model);
    }
  }
  Model only_a_leaf{.features = 2, .intercepts = {1}};
  only_a_leaf.add_tree(random_tree(1, 0, random));
  expect_plain_sweeps(only_a_leaf);
}

TEST(Predict, WithSetsOfEveryCodeInSmallAndHugeTrees) {
  Problem problem = make_problem({.rows = 9000, .features = 3}, 1);
  Rows& rows = problem.sets[0];
  for (int64_t row = 0; row < rows.size(); ++row) {
    rows.columns[0][row] = row % 31 == 0 ? NAN : static_cast<double>(row % 270);
    rows.targets[row] += std::sin(row % 270);
  }
  problem.params.categorical_features = {0};
  problem.params.category_penalty = 0;
  problem.params.n_estimators = 3;
  for (const int64_t leaves : {20, 256, 257, 900}) {
    problem.params.max_leaves = leaves;
    const Model model = problem.fit().model;
    ASSERT_EQ(std::ssize(model.tree(0)), 2 * leaves - 1);
    ASSERT_FALSE(model.category_sets.empty());
    expect_plain_predictions(model, rows);
  }
}

TEST(Predict, MarginsReplaceInterceptsAndLeavesAreThoseOfAPlainWalk) {
  Problem problem = make_problem({.rows = 600, .classes = 3, .untidy = true}, 4);
  problem.params.n_estimators = 23;  // More trees than find_leaves takes at once.
  const Ensemble ensemble(problem.fit().model);
  const Model& model = ensemble.model();
  Rows& rows = problem.sets[0];
  std::vector<double> margins(3 * rows.size());
  rows.margins.resize(margins.size());
  for (int64_t i = 0; i < std::ssize(margins); ++i) {
    margins[i] = rows.margins[i % 3 * rows.size() + i / 3] = std::sin(i);
  }
  std::vector<double> scores(margins.size());
  ensemble.predict(rows.table(), Scale::kRaw, {}, scores, margins);
  EXPECT_TRUE(scores == reference::raw_scores(model, rows, model.rounds()));

  std::vector<int32_t> leaves(rows.size() * model.trees());
  ensemble.find_leaves(rows.table(), {}, leaves);
  for (int64_t i = 0; i < std::ssize(leaves); ++i) {
    ASSERT_EQ(leaves[i],
              reference::leaf_of(model, i % model.trees(), rows.columns, i / model.trees()));
  }
}

TEST(Predict, Float32ValuesAreComparedExactly) {
  const Problem problem = make_problem({.untidy = true}, 2);
  const Model model = problem.fit().model;
  Rows rows = awkward_rows(model, problem.sets[0]);
  std::vector<std::vector<float>> floats;
  Table table{rows.size(), {}};
  for (auto& column : rows.columns) {
    const auto& own = floats.emplace_back(column.begin(), column.end());
    column.assign(own.begin(), own.end());
    table.columns.push_back(
        {reinterpret_cast<const std::byte*>(own.data()), sizeof(float), ElementType::kFloat32});
  }
  EXPECT_TRUE(predictions(model, table, Scale::kRaw) ==
              reference::raw_scores(model, rows, model.rounds()));
}

}  // namespace
}  // namespace hornbeam::testing
