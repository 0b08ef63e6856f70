#include "cpu/gradient_sample.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/error.h"
#include "support/draws.h"

namespace hornbeam::cpu {
namespace {

constexpr int64_t kRows = 2048;
constexpr int kTrials = 400;

struct Outcome {
  double share = 0;                   // Of the active rows that stay.
  std::vector<double> stays;          // By row: how often.
  std::vector<GradientPair> boosted;  // By row: the derivatives where it stayed.
};

Outcome sample_often(const std::vector<GradientPair>& rows, float share) {
  Workers workers(1);
  Outcome outcome{0, std::vector<double>(kRows), std::vector<GradientPair>(kRows)};
  const auto active = std::ranges::count_if(rows, [](GradientPair row) { return row.hessian > 0; });
  Buffer<GradientPair> pairs(kRows);
  for (int trial = 0; trial < kTrials; ++trial) {
    std::ranges::copy(rows, pairs.data());
    const Kernels& kernels = kernels_for(chosen_instruction_set());
    const GradientSample sample{random_key(0, Purpose::kRowSample, trial / 2), share};
    std::array<int64_t, kGradientBuckets> counts{};
    count_by_gradient(kernels, Shards(kRows, 2), pairs.data(), counts, workers);
    kernels.thin_rows(pairs.data(), {nullptr, 0, kRows}, sample.key_of(trial % 2),
                      choose_cutoff(counts, share), share);
    for (int64_t row = 0; row < kRows; ++row) {
      if (pairs[row].hessian == 0 && pairs[row].gradient == 0) continue;
      outcome.stays[row] += 1.0 / kTrials;
      outcome.boosted[row] = pairs[row];
      outcome.share += 1.0 / kTrials / static_cast<double>(active);
    }
  }
  return outcome;
}

// Sums are unbiased if each row is boosted by one over its chance of staying.
void expect_unbiased(const std::vector<GradientPair>& rows, const Outcome& outcome) {
  double ratios = 0;
  double active = 0;
  for (int64_t row = 0; row < kRows; ++row) {
    ASSERT_EQ(outcome.stays[row] > 0, rows[row].hessian > 0) << row;
    if (rows[row].hessian == 0) continue;
    const double chance = rows[row].hessian / outcome.boosted[row].hessian;
    ASSERT_NEAR(outcome.boosted[row].gradient * chance, rows[row].gradient,
                1e-6 * std::abs(rows[row].gradient));
    ASSERT_NEAR(outcome.stays[row], chance, 5.5 * std::sqrt(chance / kTrials));
    ratios += outcome.stays[row] / chance;
    ++active;
  }
  EXPECT_NEAR(ratios / active, 1, 0.015);
}

TEST(GradientSample, KeepsTheShareWithUnbiasedSums) {
  testing::Draws draws(0);
  for (const double spread : {0.0, 1.0, 6.0}) {
    std::vector<GradientPair> rows(kRows);
    for (GradientPair& row : rows) {
      if (draws.chance(0.1)) continue;
      const double size = 1e-4 * std::exp(spread * draws.normal());
      row = {static_cast<float>(size * draws.one_of({-1, -1, -1, 1, 1, 0})),
             static_cast<float>(0.1 + draws.uniform())};
    }
    for (const float share : {0.2F, 0.7F}) {
      SCOPED_TRACE(message("spread ", spread, ", share ", share));
      const Outcome outcome = sample_often(rows, share);
      EXPECT_NEAR(outcome.share, share, 0.005);
      expect_unbiased(rows, outcome);
      const auto size = [](GradientPair row) { return std::abs(row.gradient); };
      const auto largest = std::ranges::max_element(rows, {}, size) - rows.begin();
      EXPECT_GT(outcome.stays[largest], spread == 0 ? 0.1 : 0.9);
    }
  }
}

}  // namespace
}  // namespace hornbeam::cpu
