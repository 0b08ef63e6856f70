#include "data/cuts.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <random>

#include "support/problems.h"

namespace hornbeam::testing {
namespace {

std::vector<double> cuts_of(const std::vector<double>& values, int32_t bins,
                            const std::vector<float>& weights = {}, int threads = 2) {
  Workers workers(threads);
  Rows rows;
  rows.columns = {values};
  return choose_cuts(rows.table(), weights, {bins}, workers)[0];
}

std::vector<int64_t> bin_sizes(const std::vector<double>& values, const std::vector<double>& cuts) {
  std::vector<int64_t> sizes(cuts.size() + 1);
  for (const double value : values) ++sizes[std::ranges::lower_bound(cuts, value) - cuts.begin()];
  return sizes;
}

TEST(Cuts, FewValuesAreCutAtMidpoints) {
  EXPECT_EQ(cuts_of({3, -0.0, NAN, 1, 0.0, 3}, 3), (std::vector{0.5, 2.0}));
  EXPECT_TRUE(cuts_of({NAN, NAN}, 3).empty());
  EXPECT_TRUE(cuts_of({4, 4}, 3).empty());
}

TEST(Cuts, ExtremeNeighboursStayApart) {
  const std::vector<double> values{-INFINITY,    -DBL_MAX, -DBL_TRUE_MIN,   0,
                                   DBL_TRUE_MIN, 1,        1 + DBL_EPSILON, 1 + 2 * DBL_EPSILON,
                                   DBL_MAX,      INFINITY};
  EXPECT_EQ(bin_sizes(values, cuts_of(values, 255)), std::vector<int64_t>(values.size(), 1));
  EXPECT_EQ(cuts_of({-INFINITY, 1, INFINITY}, 255), (std::vector{-DBL_MAX, DBL_MAX}));
}

TEST(Cuts, BinsAreAboutEqual) {
  std::mt19937 engine(1);
  for (const size_t rows : {3000, 500000}) {
    std::vector<double> values(rows);
    for (double& value : values) value = std::lognormal_distribution<double>(0, 3)(engine);
    const auto sizes = bin_sizes(values, cuts_of(values, 255));
    ASSERT_EQ(sizes.size(), 255U);
    EXPECT_GT(std::ranges::min(sizes), 0.65 * rows / 255);
    EXPECT_LT(std::ranges::max(sizes), 1.35 * rows / 255);
  }
}

TEST(Cuts, ACommonValueGetsOneBinAndTheRestAreShared) {
  std::vector<double> values(9000, 0.0);
  for (int i = 1; i <= 500; ++i) values.insert(values.end(), {-1.0 * i, 1.0 * i});
  const auto sizes = bin_sizes(values, cuts_of(values, 21));
  EXPECT_EQ(std::ranges::count(sizes, 9000), 1);
  EXPECT_EQ(std::ranges::count(sizes, 50), 20);
}

TEST(Cuts, HeapedValuesDoNotStarveTheRest) {
  std::vector<double> values;
  for (int whole = 0; whole < 130; ++whole) {
    values.insert(values.end(), 138, whole);
    for (int i = 1; i <= 4; ++i) values.push_back(whole + 0.1 * i);
  }
  for (int i = 0; i < 11400; ++i) values.push_back(130 + 0.01 * i);
  EXPECT_LT(std::ranges::max(bin_sizes(values, cuts_of(values, 255))), 150);
}

TEST(Cuts, AFewValuesBesideACommonOneKeepABin) {
  std::vector<double> values(9000, 0.0);
  values.push_back(-1);
  for (int i = 1; i <= 5000; ++i) values.push_back(i);
  EXPECT_EQ(cuts_of(values, 255).front(), -0.5);
}

TEST(Cuts, NeverExceedTheLimitOrLeaveABinEmpty) {
  std::mt19937 engine(2);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> values;
    const auto bins = static_cast<int32_t>(2 + engine() % 12);
    for (uint64_t value = 0, count = 2 + engine() % 40; value < count; ++value) {
      values.insert(values.end(), engine() % 4 == 0 ? 1 + engine() % 80 : 1,
                    static_cast<double>(value));
    }
    const auto sizes = bin_sizes(values, cuts_of(values, bins, {}, 1));
    ASSERT_LE(std::ssize(sizes), bins) << trial;
    ASSERT_GE(sizes.size(), 2U) << trial;
    ASSERT_GT(std::ranges::min(sizes), 0) << trial;
  }
}

TEST(Cuts, ValuesThatTheSampleMissesKeepTheirBins) {
  std::vector<double> values(1000000, 5.0);
  for (size_t i = 0; i < 20; ++i) values[i * 49999 + 17] = static_cast<double>(i);
  EXPECT_EQ(cuts_of(values, 255).size(), 19U);
}

TEST(Cuts, ManyMissedValuesGiveTheSameCutsOnAnyThreads) {
  std::vector<double> values(3000000, 0.0);
  for (size_t i = 1; i <= 700; ++i) values[i * 4001] = static_cast<double>(i);
  const auto cuts = cuts_of(values, 20, {}, 1);
  EXPECT_EQ(cuts.size(), 19U);
  EXPECT_EQ(cuts_of(values, 20, {}, 5), cuts);
}

TEST(Cuts, RowsWithoutWeightAreLeftOut) {
  EXPECT_EQ(cuts_of({1, 2, 3}, 255, {1, 0, 1}), std::vector{2.0});
}

}  // namespace
}  // namespace hornbeam::testing
