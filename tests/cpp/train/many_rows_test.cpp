// The passes before the first tree, on enough rows to be shared between threads.
#include <gtest/gtest.h>

#include <map>

#include "support/problems.h"
#include "train/hold_out.h"
#include "train/weights.h"

namespace hornbeam::testing {
namespace {

constexpr int64_t kRows = 50'001;

// Each row comes about three times, and a seventh have no weight.
Rows repeated_rows() {
  Rows rows;
  rows.columns.resize(1);
  for (int64_t row = 0; row < kRows; ++row) {
    const int64_t kind = row * 7919 % 17'011;
    rows.columns[0].push_back(static_cast<double>(kind));
    rows.targets.push_back(static_cast<double>(kind % 3));
    rows.weights.push_back(row % 7 == 0 ? -0.0 : 1 / static_cast<double>(1 + kind));
  }
  return rows;
}

TEST(ManyRows, TheirOriginalsAreTheFirstWithWeight) {
  const Rows rows = repeated_rows();
  std::map<double, uint32_t> firsts;
  RowVector<uint32_t> expected;
  for (uint32_t row = 0; row < kRows; ++row) {
    expected.push_back(
        rows.weights[row] == 0 ? row : firsts.try_emplace(rows.columns[0][row], row).first->second);
  }
  for (const int threads : {1, 5}) {
    Workers workers(threads);
    EXPECT_TRUE(find_originals(rows.labelled(), workers).numbers == expected) << threads;
  }
}

TEST(ManyRows, AreDividedInOrderAndByClass) {
  const Rows rows = repeated_rows();
  Workers workers(5);
  const auto [kept, held] =
      divide_rows(rows.labelled(), {Task::kClassification, 3}, {0.2}, workers);
  std::vector<uint32_t> weighty;
  std::vector<double> surplus(3);
  for (uint32_t row = 0; row < kRows; ++row) {
    if (rows.weights[row] == 0) continue;
    weighty.push_back(row);
    surplus[static_cast<size_t>(rows.targets[row])] -= 0.2;
  }
  std::vector<uint32_t> both;
  std::ranges::merge(kept, held, std::back_inserter(both));
  EXPECT_TRUE(both == weighty);
  const Subset subset(rows.labelled(), held, workers);
  for (const double target : subset.set().targets) ++surplus[static_cast<size_t>(target)];
  for (const double each : surplus) EXPECT_NEAR(each, 0, 0.51);
}

TEST(ManyRows, HaveALightWeightAtATwentieth) {
  const Rows rows = repeated_rows();
  std::vector<double> positive = rows.weights;
  std::erase(positive, 0.0);
  std::ranges::sort(positive);
  Workers workers(5);
  EXPECT_EQ(light_weight(rows.weights, workers), positive[positive.size() / 20]);
}

}  // namespace
}  // namespace hornbeam::testing
