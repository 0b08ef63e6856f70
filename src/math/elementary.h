// exp and log from correctly rounded operations alone, so that they have the same bits everywhere.
#pragma once

#include "math/lanes.h"

namespace hornbeam {

// For exponents from -1022 to 1023.
HB_INLINE double power_of_two(int exponent) {
  return bits_as<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

// The least e with value < 2^e, for a positive normal value; -1022 for zero and denormals.
HB_INLINE int exponent_above(double value) {
  return static_cast<int>(bits_as<uint64_t>(value) >> 52) - 1022;
}

// Within two units in the last place. The argument is clamped to where the result is normal.
template <class V>
HB_INLINE V exponential(V x) {
  // x = k log(2) + r. Adding the shifter rounds k to a whole number and leaves it in the low bits.
  // log(2) comes in two parts, the first short enough that its product with k is exact.
  if constexpr (sizeof(ElementOf<V>) == 4) {
    constexpr float kShifter = 0x1.8p23F;
    x = clamped(x, -87.0F, 88.0F);
    const V shifted = x * 1.44269504F + kShifter;
    const V k = shifted - kShifter;
    const V r = (x - k * 0x1.62e4p-1F) - k * 0x1.7f7d1cp-20F;
    const V r2 = r * r;
    const V high = (r * (1.0F / 5040) + 1.0F / 720) * r2 + (r * (1.0F / 120) + 1.0F / 24);
    const V series = ((high * r2 + (r * (1.0F / 6) + 0.5F)) * r2 + r) + 1.0F;
    return bits_as<float>(bits_as<uint32_t>(series) + (bits_as<uint32_t>(shifted) << 23));
  } else {
    constexpr double kShifter = 0x1.8p52;
    x = clamped(x, -708.0, 709.0);
    const V shifted = x * 1.4426950408889634 + kShifter;
    const V k = shifted - kShifter;
    const V r = (x - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;
    const V r2 = r * r;
    V tail = r * (1.0 / 6227020800) + 1.0 / 479001600;
    tail = tail * r2 + (r * (1.0 / 39916800) + 1.0 / 3628800);
    tail = tail * r2 + (r * (1.0 / 362880) + 1.0 / 40320);
    tail = tail * r2 + (r * (1.0 / 5040) + 1.0 / 720);
    tail = tail * r2 + (r * (1.0 / 120) + 1.0 / 24);
    tail = tail * r2 + (r * (1.0 / 6) + 0.5);
    const V series = (tail * r2 + r) + 1.0;
    return bits_as<double>(bits_as<uint64_t>(series) + (bits_as<uint64_t>(shifted) << 52));
  }
}

// For positive normal float64 values.
template <class V>
HB_INLINE V logarithm(V x) {
  // x = 2^k m with m between sqrt(1/2) and sqrt(2), and log(m) = 2 atanh((m - 1) / (m + 1)).
  constexpr uint64_t kOne = 0x3ff0000000000000;
  constexpr uint64_t kRootOfHalf = 0x3fe6a09e667f3bcd;
  constexpr uint64_t kTwoToThe52 = 0x4330000000000000;
  const auto bits = bits_as<uint64_t>(x);
  const auto biased_k = (bits + (kOne - kRootOfHalf)) >> 52;
  const V m = bits_as<double>(bits - (biased_k << 52) + kOne);
  const V k = bits_as<double>(biased_k | kTwoToThe52) - (0x1p52 + 1023);
  const V z = (m - 1.0) / (m + 1.0);
  const V z2 = z * z;
  const V z4 = z2 * z2;
  V tail = z2 * (2.0 / 21) + 2.0 / 19;
  tail = tail * z4 + (z2 * (2.0 / 17) + 2.0 / 15);
  tail = tail * z4 + (z2 * (2.0 / 13) + 2.0 / 11);
  tail = tail * z4 + (z2 * (2.0 / 9) + 2.0 / 7);
  tail = tail * z4 + (z2 * (2.0 / 5) + 2.0 / 3);
  return k * 0.6931471805599453 + (z * z2 * tail + 2.0 * z);
}

// A back end may specialise this, as it may Extremes.
template <class V>
struct SquareRoot {
  static HB_INLINE V of(V x) {
    if constexpr (std::is_same_v<V, float>) {
      return __builtin_sqrtf(x);
    } else if constexpr (std::is_same_v<V, double>) {
      return __builtin_sqrt(x);
    } else {
      for (unsigned lane = 0; lane < sizeof x / sizeof x[0]; ++lane) {
        x[lane] = SquareRoot<ElementOf<V>>::of(x[lane]);
      }
      return x;
    }
  }
};

// Correctly rounded, for values that are not negative.
template <class V>
HB_INLINE V square_root(V x) {
  return SquareRoot<V>::of(x);
}

// log(1 + exp(x)), for float64 values.
template <class V>
HB_INLINE V softplus(V x) {
  return greater(x, V{}) + logarithm(1.0 + exponential(-magnitude(x)));
}

}  // namespace hornbeam
