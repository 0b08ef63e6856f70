// Lets one formula compile for a scalar, a compiler vector and a CUDA thread. Formulas use
// operators, `mask ? a : b` and the helpers here.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

// Always inlined, so that no copy built for a wide instruction set can reach another caller.
#ifdef __CUDACC__
#define HB_INLINE __host__ __device__ __forceinline__
#else
#define HB_INLINE inline __attribute__((always_inline))
#endif

namespace hornbeam {

template <class T, int kCount>
struct VectorType {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef T Type __attribute__((vector_size(kCount * sizeof(T))));
};

template <class V, bool kScalar = std::is_arithmetic_v<V>>
struct LaneTraits {
  using Element = V;
  template <class T>
  using With = T;
};

template <class V>
struct LaneTraits<V, false> {
  using Element = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
  template <class T>
  using With = typename VectorType<T, sizeof(V) / sizeof(Element)>::Type;
};

template <class V>
using ElementOf = typename LaneTraits<V>::Element;

// As many lanes of T as V has.
template <class T, class V>
using Like = typename LaneTraits<V>::template With<T>;

template <class V>
HB_INLINE V splat(ElementOf<V> value) {
  return value - V{};
}

// A floating-point value must lie within an integer T's range: devices differ outside it.
template <class T, class V>
HB_INLINE Like<T, V> convert(V value) {
  if constexpr (std::is_arithmetic_v<V>) {
    return static_cast<T>(value);
  } else {
#ifndef __CUDACC__
    return __builtin_convertvector(value, Like<T, V>);
#endif
  }
}

template <class T, class V>
HB_INLINE Like<T, V> bits_as(V value) {
  static_assert(sizeof(T) == sizeof(ElementOf<V>));
  Like<T, V> result;
  __builtin_memcpy(&result, &value, sizeof result);
  return result;
}

// A back end may specialise this with instructions that give the same results.
template <class V>
struct Extremes {
  static HB_INLINE V lesser(V a, V b) { return a < b ? a : b; }
  static HB_INLINE V greater(V a, V b) { return a > b ? a : b; }
};

// These two return `b` if `a` is NaN.
template <class V>
HB_INLINE V lesser(V a, V b) {
  return Extremes<V>::lesser(a, b);
}

template <class V>
HB_INLINE V greater(V a, V b) {
  return Extremes<V>::greater(a, b);
}

template <class V>
HB_INLINE V clamped(V value, ElementOf<V> low, ElementOf<V> high) {
  return lesser(greater(value, splat<V>(low)), splat<V>(high));
}

template <class V>
using BitsOf = std::conditional_t<sizeof(ElementOf<V>) == 4, uint32_t, uint64_t>;

template <class V>
HB_INLINE V magnitude(V value) {
  constexpr BitsOf<V> kAllButSign = ~BitsOf<V>{0} >> 1;
  return bits_as<ElementOf<V>>(bits_as<BitsOf<V>>(value) & kAllButSign);
}

// `size` must not be negative.
template <class V>
HB_INLINE V with_sign_of(V sign, V size) {
  constexpr BitsOf<V> kSign = ~(~BitsOf<V>{0} >> 1);
  return bits_as<ElementOf<V>>((bits_as<BitsOf<V>>(sign) & kSign) | bits_as<BitsOf<V>>(size));
}

}  // namespace hornbeam
