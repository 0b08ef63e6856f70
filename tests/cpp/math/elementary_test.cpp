#include "math/elementary.h"

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <random>

namespace hornbeam {
namespace {

TEST(Elementary, MatchTheCLibrary) {
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int trial = 0; trial < 300000; ++trial) {
    const double x = uniform(engine) * (trial % 2 == 0 ? 700 : 2);
    ASSERT_NEAR(exponential(x) / std::exp(x), 1, 2 * DBL_EPSILON) << x;
    const double positive = std::exp(x);
    ASSERT_NEAR(logarithm(positive), std::log(positive), 3 * DBL_EPSILON * std::abs(x)) << x;
    const auto small = static_cast<float>(x / 8.1);
    ASSERT_NEAR(exponential(small) / std::exp(double{small}), 1, 2 * FLT_EPSILON) << small;
  }
}

TEST(Elementary, ExactCasesAndLimits) {
  EXPECT_EQ(exponential(0.0), 1.0);
  EXPECT_EQ(exponential(0.0F), 1.0F);
  EXPECT_EQ(logarithm(1.0), 0.0);
  for (const double extreme : {-1e300, 1e300, double{INFINITY}, double{NAN}}) {
    EXPECT_TRUE(std::isnormal(exponential(extreme)));
    EXPECT_TRUE(std::isnormal(exponential(static_cast<float>(extreme))));
  }
}

}  // namespace
}  // namespace hornbeam
