#include <gtest/gtest.h>

#include <cmath>

#include "reference/plain_boosting.h"
#include "support/instruction_sets.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

// Puts values on and beside the model's thresholds, and gaps where training saw none.
Rows awkward_rows(const Model& model, Rows rows) {
  int64_t row = 0;
  for (const Node& node : model.nodes) {
    if (node.is_leaf()) continue;
    for (const double value : {node.threshold, std::nextafter(node.threshold, INFINITY),
                               std::nextafter(node.threshold, -INFINITY), double{NAN}}) {
      rows.columns[node.feature][row++ % rows.size()] = value;
    }
  }
  return rows;
}

void expect_plain_predictions(const Problem& problem) {
  const Model model = problem.fit().model;
  const Rows rows = awkward_rows(model, problem.sets[0]);
  const std::vector<double> raw = reference::raw_scores(model, rows, model.rounds());
  const std::vector<double> responses = predictions(model, rows.table(), Scale::kResponse);
  for (size_t first = 0; first < raw.size(); first += model.outputs()) {
    const auto expected =
        reference::response(model.objective, std::span(raw).subspan(first, model.outputs()));
    for (size_t k = 0; k < expected.size(); ++k) {
      ASSERT_NEAR(responses[first + k], expected[k], 1e-14 * std::abs(expected[k]) + 1e-300);
    }
  }
  for_each_instruction_set([&](const char* name) {
    for (const int64_t count : {1, 7, 8, 65, 257, 1 << 30}) {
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
    expect_plain_predictions(random_problem(seed, 1500));
  }
}

TEST(Predict, WithHugeTreesAndManyThresholds) {
  for (const int64_t leaves : {255, 256, 257, 3000}) {
    Problem problem = make_problem({.rows = 8000, .features = 3}, 1);
    for (int64_t row = 0; row < 8000; row += 9) problem.sets[0].columns[1][row] = NAN;
    problem.params.n_estimators = 6;
    problem.params.max_leaves = leaves;
    problem.params.max_bin = 4000;
    expect_plain_predictions(problem);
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
