// Vector types for the instruction set being compiled, and the few operations that compiler
// vector extensions lack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "cpu/kernels.h"
#include "cpu/simd/instructions.h"

namespace hornbeam::cpu::simd {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

template <class T>
using Vector = typename VectorType<T, kVectorBytes / sizeof(T)>::Type;

using Floats = Vector<float>;
using Ints = Vector<int32_t>;
using Uints = Vector<uint32_t>;
using Doubles = Vector<double>;
using Longs = Vector<int64_t>;
using Bytes = Vector<uint8_t>;

constexpr int kLanes = kVectorBytes / 4;
constexpr int kLongLanes = kVectorBytes / 8;

template <class V>
constexpr int kLanesOf = sizeof(V) / sizeof(ElementOf<V>);

template <class V>
HB_INLINE V load(const void* source) {
  V value;
  __builtin_memcpy(&value, source, sizeof value);
  return value;
}

template <class V>
HB_INLINE void store(void* target, V value) {
  __builtin_memcpy(target, &value, sizeof value);
}

// Lanes from `count` on are zero, and their memory is not touched. Choosing between two vectors,
// rather than two addresses, would take GCC through the stack in pieces, which stalls the load.
template <class V>
HB_INLINE V load_first(const ElementOf<V>* source, int64_t count) {
  ElementOf<V> padded[kLanesOf<V>];
  if (count < kLanesOf<V>) [[unlikely]] {
    for (int lane = 0; lane < kLanesOf<V>; ++lane) padded[lane] = lane < count ? source[lane] : 0;
    source = padded;
  }
  return load<V>(source);
}

template <class V, int... kLane>
HB_INLINE V lane_numbers(std::integer_sequence<int, kLane...> /*lanes*/) {
  return V{kLane...};
}

template <class V>
HB_INLINE V lane_numbers() {
  return lane_numbers<V>(std::make_integer_sequence<int, kLanesOf<V>>());
}

template <class Pick, class V, int... kLane>
HB_INLINE V shuffled(V low, V high, std::integer_sequence<int, kLane...> /*lanes*/) {
#if defined(__clang__)
  return __builtin_shufflevector(low, high, Pick()(kLane)...);
#else
  return __builtin_shuffle(low, high, decltype(low < high){Pick()(kLane)...});
#endif
}

// Lane i of the result is lane pick(i) of `low` followed by `high`.
template <class V, class Pick>
HB_INLINE V shuffled(V low, V high, Pick /*pick*/) {
  return shuffled<Pick>(low, high, std::make_integer_sequence<int, kLanesOf<V>>());
}

template <class V>
struct Pairs {
  V first;
  V second;
};

// Two vectors of alternating elements.
template <class V>
HB_INLINE Pairs<V> load_pairs(const void* source) {
  const V low = load<V>(source);
  const V high = load<V>(static_cast<const char*>(source) + sizeof(V));
  return {shuffled(low, high, [](int lane) { return 2 * lane; }),
          shuffled(low, high, [](int lane) { return 2 * lane + 1; })};
}

template <class V>
HB_INLINE void store_pairs(void* target, V first, V second) {
  constexpr int kCount = kLanesOf<V>;
  store(target, shuffled(first, second, [](int lane) { return lane / 2 + lane % 2 * kCount; }));
  store(static_cast<char*>(target) + sizeof(V),
        shuffled(first, second, [](int lane) { return (kCount + lane) / 2 + lane % 2 * kCount; }));
}

template <int kDistance, class V, class Combine>
HB_INLINE ElementOf<V> reduce(V value, Combine combine) {
  if constexpr (kDistance == 0) {
    return value[0];
  } else {
    const V other = shuffled(value, value, [](int lane) { return lane ^ kDistance; });
    return reduce<kDistance / 2>(combine(value, other), combine);
  }
}

template <class V>
HB_INLINE ElementOf<V> lane_sum(V value) {
  return reduce<kLanesOf<V> / 2>(value, [](V a, V b) { return a + b; });
}

template <class V>
HB_INLINE ElementOf<V> lane_max(V value) {
  return reduce<kLanesOf<V> / 2>(value, [](V a, V b) { return greater(a, b); });
}

// Adds each lane to those a multiple of kDistance above it, or with kFalling, below it.
template <int kDistance, bool kFalling = false, class V>
HB_INLINE V running_sums(V value) {
  if constexpr (kDistance >= kLanesOf<V>) {
    return value;
  } else if constexpr (kFalling) {
    const V moved = shuffled(value, V{}, [](int lane) { return lane + kDistance; });
    return running_sums<2 * kDistance, kFalling>(value + moved);
  } else {
    const V moved = shuffled(V{}, value, [](int lane) { return lane + kLanesOf<V> - kDistance; });
    return running_sums<2 * kDistance, kFalling>(value + moved);
  }
}

// For non-negative lanes whose sum may overflow 32 bits.
HB_INLINE int64_t long_lane_sum(Ints value) {
  const auto pairs = load<Vector<uint64_t>>(&value);
  return static_cast<int64_t>(lane_sum((pairs & 0xffffffff) + (pairs >> 32)));
}

// Bit i tells whether lane i of a comparison of 32-bit lanes is true.
HB_INLINE uint32_t mask_bits(Ints mask) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(load<__m512i>(&mask));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(load<__m256>(&mask));
#elif defined(__x86_64__)
  return _mm_movemask_ps(load<__m128>(&mask));
#else
  return lane_sum(mask & (1 << lane_numbers<Ints>()));
#endif
}

// The same for a comparison of bytes.
HB_INLINE uint64_t mask_bits(decltype(Bytes{} == 0) mask) {
#if defined(__AVX512F__)
  return _mm512_movepi8_mask(load<__m512i>(&mask));
#elif defined(__AVX2__)
  return static_cast<uint32_t>(_mm256_movemask_epi8(load<__m256i>(&mask)));
#elif defined(__x86_64__)
  return _mm_movemask_epi8(load<__m128i>(&mask));
#else
  // The product gathers one bit of each byte in the top byte.
  const auto bits = (load<Vector<uint64_t>>(&mask) & 0x8040201008040201) * 0x0101010101010101 >> 56;
  return bits[0] | bits[1] << 8;
#endif
}

// The reverse: all ones in each lane whose bit is set. It reads a bit for each lane.
HB_INLINE Bytes byte_mask(const void* bits) {
#if defined(__AVX512F__)
  const __m512i mask = _mm512_movm_epi8(load<uint64_t>(bits));
  return load<Bytes>(&mask);
#else
  using Word = std::conditional_t<kVectorBytes == 32, uint32_t, uint16_t>;
  const auto copies = splat<Vector<Word>>(load<Word>(bits));
  const auto bytes = load<Bytes>(&copies);
  const Bytes spread = shuffled(bytes, bytes, [](int lane) { return lane / 16 * 16 + lane / 8; });
  const auto places = splat<Vector<uint64_t>>(0x8040201008040201);
  const auto mask = (spread & load<Bytes>(&places)) == load<Bytes>(&places);
  return load<Bytes>(&mask);
#endif
}

// kLanes codes, one to a lane.
template <class Code>
HB_INLINE Ints load_widened(const Code* codes) {
#if defined(__AVX512F__)
  const __m512i wide = sizeof(Code) == 1
                           ? _mm512_maskz_cvtepu8_epi32(0xffff, load<__m128i>(codes))
                           : _mm512_maskz_cvtepu16_epi32(0xffff, load<__m256i>(codes));
  return load<Ints>(&wide);
#elif defined(__AVX2__)
  const __m256i wide = sizeof(Code) == 1 ? _mm256_cvtepu8_epi32(_mm_loadu_si64(codes))
                                         : _mm256_cvtepu16_epi32(load<__m128i>(codes));
  return load<Ints>(&wide);
#else
  return Ints{codes[0], codes[1], codes[2], codes[3]};
#endif
}

HB_INLINE void store_low_bytes(uint8_t* target, Ints value) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const auto lanes = load<__m256i>(&value);
  const __m128i shorts =
      _mm_packus_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
  _mm_storeu_si64(target, _mm_packus_epi16(shorts, shorts));
#else
  store(target, convert<uint8_t>(value));
#endif
}

}  // namespace hornbeam::cpu::simd
