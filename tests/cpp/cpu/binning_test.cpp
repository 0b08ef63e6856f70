#include "cpu/binning.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/instruction_sets.h"
#include "support/problems.h"

namespace hornbeam::testing {
namespace {

void expect_counted_thresholds(const Rows& rows, const Cuts& cuts, const BinnedMatrix& bins) {
  for (int32_t f = 0; f < bins.feature_count(); ++f) {
    bool any_missing = false;
    for (int64_t row = 0; row < bins.padded_rows; ++row) {
      const double value = row < rows.size() ? rows.columns[f][row] : -INFINITY;
      any_missing |= std::isnan(value);
      const auto below = std::ranges::count_if(cuts[f], [&](double cut) { return cut < value; });
      const uint8_t* code = bins.column(f) + row * bins.code_bytes;
      ASSERT_EQ(code[0] + (bins.code_bytes == 2 ? 256 * code[1] : 0),
                std::isnan(value) ? std::ssize(cuts[f]) + 1 : below);
    }
    EXPECT_EQ(bins.features[f].has_missing, any_missing);
  }
}

TEST(Binning, ACodeIsTheNumberOfThresholdsBelow) {
  const Rows rows = make_problem({.rows = 2500, .features = 40, .untidy = true}, 7).sets[0];
  Workers workers(2);
  for (const int32_t most : {2, 3, 8, 9, 17, 33, 64, 100, 129, 255, 256, 700}) {
    const Cuts cuts = choose_cuts(rows.table(), {}, {most}, workers);
    for_each_instruction_set([&](const char* name) {
      SCOPED_TRACE(message(name, ", ", most, " bins"));
      expect_counted_thresholds(rows, cuts, cpu::bin_table(rows.table(), cuts, workers));
    });
  }
}

}  // namespace
}  // namespace hornbeam::testing
