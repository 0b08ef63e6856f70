// Sparse features give the dense layout's model, in memory that follows their entries.
#include <cstring>

#include "cuda/emulated_card.h"
#include "support/draws.h"

namespace hornbeam::testing {
namespace {

using SparseFeatures = EmulatedCard;

int32_t code_at(const BinnedMatrix& bins, int32_t feature, int64_t row) {
  uint16_t code = 0;
  std::memcpy(&code, bins.column(feature) + row * bins.code_bytes, bins.code_bytes);
  return code;
}

// Lists most features, however full they are, with any code as the one that is left out.
BinnedMatrix list_at_random(BinnedMatrix bins, Draws& draws) {
  SparseCodes& sparse = bins.sparse;
  const int64_t cells = bins.rows * bins.feature_count();
  sparse = {{0}, Buffer<uint32_t>(cells), Buffer<uint16_t>(cells)};
  const double share = draws.one_of({0.6, 1.0});
  int64_t entries = 0;
  for (int32_t feature = 0; feature < bins.feature_count(); ++feature) {
    FeatureCodes& codes = bins.features[feature];
    if (draws.chance(share)) {
      const int64_t last = codes.value_bins - 1;
      codes.zero_code =
          static_cast<int32_t>(draws.one_of({int64_t{0}, last, draws.between(0, last)}));
      if (codes.has_missing && draws.chance(0.4)) codes.zero_code = codes.missing_code();
      for (int64_t row = 0; row < bins.rows; ++row) {
        const int32_t code = code_at(bins, feature, row);
        if (code == codes.zero_code) continue;
        sparse.rows[entries] = static_cast<uint32_t>(row);
        sparse.codes[entries++] = static_cast<uint16_t>(code);
      }
      codes.dense_column = -1;
    }
    sparse.starts.push_back(entries);
  }
  return bins;
}

TEST_F(SparseFeatures, AnyZeroCodeAtAnyDensityGivesTheDenseModel) {
  for (uint64_t seed = 2000; seed < 2070; ++seed) {
    emulator::set_order(static_cast<emulator::Order>(seed % 3), seed);
    Problem problem = plain_random_problem(seed, 200);
    problem.params.n_estimators = 2;
    if (seed >= 2035) vary_growth_rules(problem.params, seed);
    Draws draws(seed);
    TrainerTools tools = cuda_tools({.sparse_children = draws.one_of({4, 128})});
    tools.bin = [&, bin = tools.bin](const Table& table, const Cuts& cuts, Workers& workers) {
      return list_at_random(bin(table, cuts, workers), draws);
    };
    ASSERT_TRUE(fingerprint(fit_with(problem, tools)) == fingerprint(problem.fit()))
        << "seed " << seed << ": " << problem.description();
  }
}

TEST_F(SparseFeatures, TakeMemoryAndPlansInProportionToTheirEntries) {
  emulator::set_checks({.accesses = false});
  constexpr int64_t kRows = 20'000;
  constexpr int64_t kColumns = 3000;
  constexpr int64_t kStored = 10;
  Draws draws(1);
  std::vector<int32_t> rows;
  std::vector<double> values;
  std::vector<double> targets(kRows);
  for (int64_t entry = 0; entry < kColumns * kStored; ++entry) {
    constexpr int64_t kStretch = kRows / kStored;
    rows.push_back(
        static_cast<int32_t>(entry % kStored * kStretch + draws.between(0, kStretch - 1)));
    values.push_back(draws.normal());
    targets[rows.back()] += values.back();
  }
  Table table{kRows, {}};
  for (int64_t first = 0; first < kColumns * kStored; first += kStored) {
    table.columns.push_back({reinterpret_cast<const std::byte*>(&values[first]), sizeof(double),
                             ElementType::kFloat64, true, false,
                             std::span(rows).subspan(first, kStored)});
  }
  Params params{.n_estimators = 2, .max_depth = 2, .colsample_bytree = 0.9};
  const Fit expected = train({}, {{table, targets}}, params);
  params.device = "cuda";
  EXPECT_TRUE(fingerprint(train({}, {{table, targets}}, params)) == fingerprint(expected));
  const emulator::Counters counts = emulator::counters();
  constexpr uint64_t kData = 12 * kColumns * kStored + 80 * kColumns;
  EXPECT_LE(counts.bytes_to_device, kData + 8 * kRows + 4000);
  EXPECT_LE(counts.peak_device_bytes, kData + 36 * kRows + 40'000);
}

}  // namespace
}  // namespace hornbeam::testing
