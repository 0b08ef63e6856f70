#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hornbeam {

// That share of the features, rounded down but at least one, in ascending order.
std::vector<int32_t> sample_features(std::span<const int32_t> features, double share, uint64_t key);

}  // namespace hornbeam
