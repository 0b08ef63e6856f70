// Turns one tree's derivatives into integers, whose sums do not depend on the order of rows.
//
// Three passes over the rows fill GradientStats, each with the results of the one before:
//   1. the largest sizes and the number of active rows;
//   2. totals of the sizes, which give the TreeScale;
//   3. what rounding to narrow cells loses, which decides between narrow and wide cells.
#pragma once

#include "math/objectives.h"
#include "math/tree_settings.h"

namespace hornbeam {

struct GradientStats {
  // Never negative, so their bits order as integers' do.
  float largest_gradient = 0;
  float largest_hessian = 0;
  int64_t active_rows = 0;  // Rows with a positive hessian.

  int64_t gradient_size = 0;  // Sums of size_quanta.
  int64_t hessian_size = 0;
  int64_t gradient_squares = 0;  // The sum of square_quanta.

  int64_t coarse_rows = 0;     // Rows that are is_coarse.
  int64_t narrow_hessian = 0;  // The sum of narrow hessians.
};

// Integer sums over rows, in either width.
struct Sums {
  int64_t gradient = 0;
  int64_t hessian = 0;

  HB_INLINE Sums operator+(const Sums& other) const {
    return {gradient + other.gradient, hessian + other.hessian};
  }
  HB_INLINE Sums operator-(const Sums& other) const {
    return {gradient - other.gradient, hessian - other.hessian};
  }
};

// Pass 2 measures sizes in quanta of 2^-24 of the largest.
inline constexpr int kSizeBits = 24;

HB_INLINE float size_factor(float largest) {
  const int exponent = exponent_above(greater(largest, kSmallestDerivative));
  return static_cast<float>(power_of_two(kSizeBits - exponent));
}

template <class F>
HB_INLINE Like<int32_t, F> size_quanta(F derivative, float factor) {
  return convert<int32_t>(magnitude(derivative) * factor);
}

// In quanta of 2^-24 of the largest square.
template <class F>
HB_INLINE Like<int32_t, F> square_quanta(F gradient, float factor) {
  const F size = greater(magnitude(gradient) * factor, splat<F>(1.0F));  // Spares us denormals.
  return convert<int32_t>(size * size * 0x1p-24F);
}

// Narrow quanta per unit: powers of two at which all rows together stay below 2^30.
struct TreeScale {
  float gradient_factor = 1;
  float hessian_factor = 1;
  float light_hessian = 0;  // Rows with less than this have been fitted, and need no resolution.
};

HB_INLINE TreeScale choose_scale(const GradientStats& stats, const TreeSettings& settings) {
  // Each row's size was rounded down by less than one quantum.
  const double gradients = static_cast<double>(stats.gradient_size + stats.active_rows) /
                           size_factor(stats.largest_gradient);
  // With the penalty counted in, no product in a split's score can overflow float32.
  const double hessians = static_cast<double>(stats.hessian_size + stats.active_rows) /
                              size_factor(stats.largest_hessian) +
                          2 * (settings.reg_lambda + settings.list_lambda);
  const double smallest = kSmallestDerivative;
  return {static_cast<float>(power_of_two(30 - exponent_above(greater(gradients, smallest)))),
          static_cast<float>(power_of_two(30 - exponent_above(greater(hessians, smallest)))),
          static_cast<float>(greater(settings.light_weight / 1024, smallest))};
}

// Rounds to nearest, so equal rows stay equal and the order of rows does not matter.
// An active row's hessian is never zero.
template <class F>
HB_INLINE Derivatives<Like<int32_t, F>> to_narrow(Derivatives<F> row, const TreeScale& scale) {
  const F gradient = row.gradient * scale.gradient_factor;
  const F hessian = greater(row.hessian * scale.hessian_factor + 0.5F, splat<F>(1.0F));
  return {convert<int32_t>(gradient + with_sign_of(gradient, splat<F>(0.5F))),
          convert<int32_t>(row.hessian > 0.0F ? hessian : F{})};
}

// A narrow cell has the gradient in its high half and the hessian, which never carries, below.
HB_INLINE int64_t pack_narrow(int32_t gradient, int32_t hessian) {
  return int64_t{gradient} * (int64_t{1} << 32) + hessian;
}

HB_INLINE Sums unpack_narrow(int64_t cell) { return {cell >> 32, cell & 0xffffffff}; }

// Whether a narrow cell would lose most of what a row has to say.
template <class F>
HB_INLINE auto is_coarse(Derivatives<F> row, const TreeScale& scale) {
  const F gradient = magnitude(row.gradient) * scale.gradient_factor;
  const F hessian = greater(row.hessian, splat<F>(scale.light_hessian)) * scale.hessian_factor;
  return ((gradient > 0.0F) & (gradient < 1.0F) & (row.hessian >= scale.light_hessian)) |
         ((row.hessian > 0.0F) & (hessian < 1.0F));
}

// Wide quanta are 2^-32 of narrow ones. Where rows must be counted, the low `count_bits` of the
// hessian count them instead.
template <class F>
HB_INLINE Derivatives<Like<int64_t, F>> to_wide(Derivatives<F> row, const TreeScale& scale,
                                                int count_bits) {
  const auto finer = static_cast<float>(int64_t{1} << (32 - count_bits));
  const F hessian = greater(row.hessian * scale.hessian_factor * finer, splat<F>(1.0F));
  Like<int64_t, F> cell = convert<int64_t>(row.hessian > 0.0F ? hessian : F{});
  if (count_bits != 0) {
    cell = (cell << count_bits) + convert<int64_t>(row.hessian > 0.0F ? splat<F>(1.0F) : F{});
  }
  return {convert<int64_t>(row.gradient * scale.gradient_factor * 0x1p32F), cell};
}

// With ordinary gradients, the share of coarse rows grows with the number of rows, because all
// of them share 2^30 quanta. Clearly more than that share means that a few rows dwarf the rest.
HB_INLINE bool range_needs_wide_cells(const GradientStats& stats) {
  const auto rows = static_cast<double>(stats.active_rows);
  return static_cast<double>(stats.coarse_rows) >
         rows * clamped(rows * 0x1p-28, 1.0 / 128, 1.0 / 8);
}

}  // namespace hornbeam
