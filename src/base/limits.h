// The limits that docs/limits.md states.
#pragma once

#include <cstdint>
#include <string_view>

namespace hornbeam {

// Each row may round up by one quantum, and a narrow cell has 2^30 quanta to spare.
inline constexpr int64_t kMaxRows = (int64_t{1} << 30) - 1024;
inline constexpr int64_t kMaxFeatures = int64_t{1} << 24;
inline constexpr int64_t kMaxClasses = int64_t{1} << 16;
// Leaves a 16-bit code for missing values.
inline constexpr int64_t kMaxBins = 65535;
inline constexpr int64_t kMaxCategories = int64_t{1} << 26;
// Exact SHAP values cost the square of the number of columns on a path.
inline constexpr int64_t kMaxDepth = 4096;
// In all of a model's trees. Nodes and their sets of categories are numbered in 32 bits.
inline constexpr int64_t kMaxNodes = int64_t{1} << 30;
// Room for that many nodes, and as much again for everything else.
inline constexpr int64_t kMaxModelBytes = int64_t{1} << 37;
// Two to this power, summed over a query, must stay finite.
inline constexpr double kMaxRelevance = 255;
// Differences of targets must stay finite.
inline constexpr double kMaxTarget = 1e300;

// Throws the InputError "<holder> has <count> <things>; the limit is <limit>" if it is passed.
void check_limit(std::string_view holder, uint64_t count, std::string_view things, int64_t limit);

void check_table_size(std::string_view table, uint64_t rows, uint64_t features);

}  // namespace hornbeam
