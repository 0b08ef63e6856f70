#include "math/random.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "train/sampling.h"

namespace hornbeam {
namespace {

TEST(Random, RowSamplesAreFairAndIndependent) {
  constexpr int kRows = 200000;
  const double spread = 5 * std::sqrt(0.25 / kRows);
  for (uint64_t round = 0; round < 40; ++round) {
    const auto sample = [](uint64_t seed, uint64_t occasion) {
      return make_row_sample(random_key(seed, Purpose::kRowSample, occasion), 0.3);
    };
    const RowSample own = sample(0, round);
    const RowSample next_round = sample(0, round + 1);
    const RowSample next_seed = sample(1, round);
    double kept = 0;
    std::vector<double> both(3);
    for (uint32_t row = 0; row < kRows; ++row) {
      if (!own.keeps(row)) continue;
      ++kept;
      both[0] += own.keeps(row + 1) ? 1 : 0;
      both[1] += next_round.keeps(row) ? 1 : 0;
      both[2] += next_seed.keeps(row) ? 1 : 0;
    }
    EXPECT_NEAR(kept / kRows, 0.3, spread);
    for (const double count : both) EXPECT_NEAR(count / kRows, 0.09, spread);
  }
}

TEST(Random, FeatureSamplesAreFair) {
  const std::vector<int32_t> features{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  std::vector<double> chosen(features.size());
  for (uint64_t tree = 0; tree < 20000; ++tree) {
    const auto sample =
        sample_features(features, 0.39, random_key(0, Purpose::kColumnSample, tree));
    ASSERT_EQ(sample.size(), 3U);
    for (const int32_t feature : sample) ++chosen[feature];
  }
  for (const double count : chosen) EXPECT_NEAR(count / 20000, 0.3, 0.015);
  EXPECT_EQ(sample_features(features, 1e-9, 1).size(), 1U);
}

}  // namespace
}  // namespace hornbeam
