// x86 instructions for the operations of math/ that the compiler would otherwise spell out slowly:
// a comparison and a blend for each extreme, and roots lane by lane.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "math/elementary.h"

#if defined(__AVX2__)
namespace hornbeam {

template <class T, int kCount>
using LanesOf = typename VectorType<T, kCount>::Type;

template <>
struct Extremes<LanesOf<float, 8>> {
  static HB_INLINE __m256 lesser(__m256 a, __m256 b) { return _mm256_min_ps(a, b); }
  static HB_INLINE __m256 greater(__m256 a, __m256 b) { return _mm256_max_ps(a, b); }
};

template <>
struct Extremes<LanesOf<double, 4>> {
  static HB_INLINE __m256d lesser(__m256d a, __m256d b) { return _mm256_min_pd(a, b); }
  static HB_INLINE __m256d greater(__m256d a, __m256d b) { return _mm256_max_pd(a, b); }
};

template <>
struct SquareRoot<LanesOf<float, 8>> {
  static HB_INLINE __m256 of(__m256 x) { return _mm256_sqrt_ps(x); }
};

template <>
struct SquareRoot<LanesOf<double, 4>> {
  static HB_INLINE __m256d of(__m256d x) { return _mm256_sqrt_pd(x); }
};

#if defined(__AVX512F__)
template <>
struct Extremes<LanesOf<float, 16>> {
  static HB_INLINE __m512 lesser(__m512 a, __m512 b) { return _mm512_maskz_min_ps(0xffff, a, b); }
  static HB_INLINE __m512 greater(__m512 a, __m512 b) { return _mm512_maskz_max_ps(0xffff, a, b); }
};

template <>
struct Extremes<LanesOf<double, 8>> {
  static HB_INLINE __m512d lesser(__m512d a, __m512d b) { return _mm512_maskz_min_pd(0xff, a, b); }
  static HB_INLINE __m512d greater(__m512d a, __m512d b) { return _mm512_maskz_max_pd(0xff, a, b); }
};

template <>
struct SquareRoot<LanesOf<float, 16>> {
  static HB_INLINE __m512 of(__m512 x) { return _mm512_maskz_sqrt_ps(0xffff, x); }
};

template <>
struct SquareRoot<LanesOf<double, 8>> {
  static HB_INLINE __m512d of(__m512d x) { return _mm512_maskz_sqrt_pd(0xff, x); }
};
#endif

}  // namespace hornbeam
#endif
