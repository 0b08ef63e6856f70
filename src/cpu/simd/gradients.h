#pragma once

#include "cpu/simd/vectors.h"

namespace hornbeam::cpu::simd {

template <class F>
HB_INLINE Derivatives<F> load_derivatives(const GradientPair* pairs) {
  const Pairs<F> row = load_pairs<F>(pairs);
  return {row.first, row.second};
}

// Zero for the padding after the last row.
template <class F>
HB_INLINE F row_weights(const ScoredRows& rows, int64_t first) {
  const F weights = rows.weights == nullptr ? splat<F>(1.0F) : load<F>(rows.weights + first);
  if (first + kLanesOf<F> <= rows.end) return weights;
  return lane_numbers<Like<int32_t, F>>() < static_cast<int32_t>(rows.end - first) ? weights : F{};
}

template <class D>
HB_INLINE D row_targets(const ScoredRows& rows, int column, int64_t first) {
  const double* targets = rows.targets + column * rows.target_stride;
  return load_first<D>(targets + lesser(first, rows.end), rows.end - first);
}

template <class D>
HB_INLINE D row_scores(const ScoredRows& rows, int output, int64_t first) {
  return load<D>(rows.scores + output * rows.stride + first);
}

HB_INLINE Uints row_numbers(const uint32_t* listed, int64_t first, int64_t end) {
  if (listed == nullptr || first >= end)
    return lane_numbers<Uints>() + static_cast<uint32_t>(first);
  return load_first<Uints>(listed + first, end - first);
}

template <class Derive>
HB_INLINE void derive_rows(const DerivativeJob job, Derive derive_vector) {
  const int64_t padded_end = (job.rows.end + kRowGroup - 1) / kRowGroup * kRowGroup;
  for (int64_t first = job.rows.begin; first < padded_end; first += kLanes) {
    auto weights = row_weights<Floats>(job.rows, first);
    if (!job.sample.keeps_all()) {
      const Uints rows = row_numbers(job.row_numbers, first, job.rows.end);
      const Floats targets =
          job.sample.depends_on_targets()
              ? convert<float>(row_targets<Like<double, Floats>>(job.rows, 0, first))
              : Floats{};
      weights = job.sample.keeps(rows, targets) ? weights : Floats{};
    }
    derive_vector(job, first, [&](int output, Derivatives<Floats> row) {
      row = weighted(row, weights);
      store_pairs(job.pairs + output * job.rows.stride + first, row.gradient, row.hessian);
    });
  }
}

static void derive_with(Supplied /*formula*/, const DerivativeJob& whole) {
  derive_rows(whole, [](const DerivativeJob& job, int64_t first, auto emit) {
    for (int output = 0; output < job.rows.loss.outputs; ++output) {
      emit(output, load_derivatives<Floats>(job.pairs + output * job.rows.stride + first));
    }
  });
}

template <class Formula>
static void derive_with(Formula /*formula*/, const DerivativeJob& whole) {
  using D = Like<double, Floats>;
  if constexpr (std::is_base_of_v<EachOutput<Formula>, Formula>) {
    // With outputs in the outer loop, the inner one keeps its constants in registers.
    for (int output = 0; output < whole.rows.loss.outputs; ++output) {
      derive_rows(whole, [output](const DerivativeJob& job, int64_t first, auto emit) {
        const ScoredRows& rows = job.rows;
        emit(output,
             Formula::of_output(rows.loss, output,
                                row_targets<D>(rows, rows.loss.target_column(output), first),
                                row_scores<D>(rows, output, first)));
      });
    }
  } else {
    derive_rows(whole, [](const DerivativeJob& job, int64_t first, auto emit) {
      const auto target = [&](int column) { return row_targets<D>(job.rows, column, first); };
      const auto score = [&](int output) { return row_scores<D>(job.rows, output, first); };
      Formula::template derivatives<D>(job.rows.loss, target, score, emit);
    });
  }
}

static void derive(const DerivativeJob& job) {
  if (job.outside) return derive_with(Supplied{}, job);
  with_formula(job.rows.loss.objective, [&](auto formula) { derive_with(formula, job); });
}

static int64_t add_spread(const ScoredRows& scored, int output) {
  using D = Like<double, Floats>;
  const ScoredRows rows = scored;
  int64_t sum = 0;
  for (int64_t first = rows.begin; first < rows.end; first += kLanes) {
    const D target = row_targets<D>(rows, rows.loss.target_column(output), first);
    const D score = row_scores<D>(rows, output, first);
    sum += long_lane_sum(spread_quanta(rows.loss, target, score, row_weights<Floats>(rows, first)));
  }
  return sum;
}

static void find_largest(const GradientPair* pairs, int64_t count, GradientStats& stats) {
  Floats gradient{};
  Floats hessian{};
  Ints active{};
  for (int64_t i = 0; i < count; i += kLanes) {
    const auto row = load_derivatives<Floats>(pairs + i);
    gradient = greater(magnitude(row.gradient), gradient);
    hessian = greater(row.hessian, hessian);
    active = row.hessian > 0.0F ? active + 1 : active;
  }
  stats.largest_gradient = lane_max(gradient);
  stats.largest_hessian = lane_max(hessian);
  stats.active_rows = lane_sum(active);
}

static void add_sizes(const GradientPair* pairs, int64_t count, GradientStats& stats) {
  constexpr int64_t kRowsBeforeOverflow = int64_t{kLanes} << (31 - kSizeBits);
  const float gradient_factor = size_factor(stats.largest_gradient);
  const float hessian_factor = size_factor(stats.largest_hessian);
  for (int64_t first = 0; first < count; first += kRowsBeforeOverflow) {
    Ints gradient{};
    Ints hessian{};
    Ints squares{};
    for (int64_t i = first; i < lesser(count, first + kRowsBeforeOverflow); i += kLanes) {
      const auto row = load_derivatives<Floats>(pairs + i);
      gradient += size_quanta(row.gradient, gradient_factor);
      hessian += size_quanta(row.hessian, hessian_factor);
      squares += square_quanta(row.gradient, gradient_factor);
    }
    stats.gradient_size += long_lane_sum(gradient);
    stats.hessian_size += long_lane_sum(hessian);
    stats.gradient_squares += long_lane_sum(squares);
  }
}

static Sums make_narrow(const GradientPair* pairs, int64_t count, const TreeScale& tree_scale,
                        int64_t* cells, GradientStats& stats) {
  const TreeScale scale = tree_scale;
  Ints gradient{};
  Ints hessian{};
  Ints coarse{};
  for (int64_t i = 0; i < count; i += kLanes) {
    const auto row = load_derivatives<Floats>(pairs + i);
    const Derivatives<Ints> narrow = to_narrow(row, scale);
    store_pairs(cells + i, narrow.hessian, narrow.gradient);
    gradient += narrow.gradient;
    hessian += narrow.hessian;
    coarse = is_coarse(row, scale) ? coarse + 1 : coarse;
  }
  stats.coarse_rows = lane_sum(coarse);
  stats.narrow_hessian = lane_sum(hessian);
  return {lane_sum(gradient), stats.narrow_hessian};
}

using HalfFloats = Like<float, Longs>;

static Sums make_wide(const GradientPair* pairs, int64_t count, const TreeScale& tree_scale,
                      int count_bits, int64_t* cells) {
  const TreeScale scale = tree_scale;
  Longs gradient{};
  Longs hessian{};
  for (int64_t i = 0; i < count; i += kLongLanes) {
    const auto wide = to_wide(load_derivatives<HalfFloats>(pairs + i), scale, count_bits);
    store_pairs(cells + 2 * i, wide.gradient, wide.hessian);
    gradient += wide.gradient;
    hessian += wide.hessian;
  }
  return {lane_sum(gradient), lane_sum(hessian)};
}

static void mark_active(const GradientPair* pairs, int64_t words, uint64_t* bitmap) {
  for (int64_t word = 0; word < words; ++word) {
    uint64_t bits = 0;
    for (int i = 0; i < kRowGroup; i += kLanes) {
      const Floats hessian = load_derivatives<Floats>(pairs + word * kRowGroup + i).hessian;
      bits |= uint64_t{mask_bits(hessian > 0.0F)} << i;
    }
    bitmap[word] = bits;
  }
}

}  // namespace hornbeam::cpu::simd
