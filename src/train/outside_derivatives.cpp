#include "train/outside_derivatives.h"

#include <bit>
#include <cmath>

#include "base/error.h"
#include "train/units.h"

namespace hornbeam {
namespace {

constexpr int64_t kRowsPerTask = 16384;

// As integers, the bits of sizes are in order, with infinity and NaN above all others.
struct LargestBits {
  uint64_t gradient = 0;
  uint64_t hessian = 0;  // With its sign, so that a negative one is the largest of all.
};

void keep_larger(LargestBits& own, const LargestBits& other) {
  own = {std::max(own.gradient, other.gradient), std::max(own.hessian, other.hessian)};
}

}  // namespace

Derivatives<double> OutsideDerivatives::normalise(std::span<const double> given_gradients,
                                                  std::span<const double> given_hessians,
                                                  Workers& workers) {
  const int64_t size = std::ssize(given_gradients);
  std::vector<LargestBits> parts(divide_up(size, kRowsPerTask));
  workers.run_ranges(size, kRowsPerTask, [&](int64_t begin, int64_t end, int) {
    LargestBits own;
    for (int64_t i = begin; i < end; ++i) {
      own.gradient = std::max(own.gradient, std::bit_cast<uint64_t>(std::abs(given_gradients[i])));
      own.hessian = std::max(own.hessian, std::bit_cast<uint64_t>(given_hessians[i] + 0.0));
    }
    parts[begin / kRowsPerTask] = own;
  });
  LargestBits largest;
  for (const LargestBits& part : parts) keep_larger(largest, part);
  workers.cluster().reduce(std::span(&largest, 1), keep_larger);
  const auto gradient = std::bit_cast<double>(largest.gradient);
  const auto hessian = std::bit_cast<double>(largest.hessian);
  if (!std::isfinite(gradient)) refuse("the objective's gradients must be finite");
  if (!std::isfinite(hessian)) refuse("the objective's hessians must be finite");
  if (hessian < 0) refuse("the objective's hessians must not be negative");

  const Derivatives<double> units{unit_above(gradient), unit_above(hessian)};
  pairs.resize(size);
  workers.run_ranges(size, kRowsPerTask, [&](int64_t begin, int64_t end, int) {
    const double per_gradient = 1 / units.gradient;
    const double per_hessian = 1 / units.hessian;
    for (int64_t i = begin; i < end; ++i) {
      pairs[i] = {static_cast<float>(given_gradients[i] * per_gradient),
                  static_cast<float>(given_hessians[i] * per_hessian)};
    }
  });
  return units;
}

}  // namespace hornbeam
