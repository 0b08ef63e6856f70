#include "train/sampling.h"

#include <algorithm>

#include "math/random.h"

namespace hornbeam {

std::vector<int32_t> sample_features(std::span<const int32_t> features, double share,
                                     uint64_t key) {
  std::vector<int32_t> chosen(features.begin(), features.end());
  // The nudge keeps 0.29 of 100 from becoming 28.
  const auto wanted = static_cast<int64_t>(share * static_cast<double>(features.size()) + 1e-7);
  const int64_t count = std::max<int64_t>(wanted, 1);
  if (count >= std::ssize(chosen)) return chosen;
  std::ranges::nth_element(chosen, chosen.begin() + count, {}, [&](int32_t feature) {
    return random_bits(key, static_cast<uint32_t>(feature));
  });
  chosen.resize(count);
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace hornbeam
