// Unsigned integers in the order of floating-point values, to sort or select them digit by digit.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace hornbeam {

template <class T>
using OrderKey = std::conditional_t<sizeof(T) == sizeof(uint32_t), uint32_t, uint64_t>;

template <class T>
constexpr OrderKey<T> kKeyOfZero = OrderKey<T>{1} << (8 * sizeof(T) - 1);

// Negating, rather than inverting, gives both zeros one key, and keeps trailing zero bits, which
// whole numbers have many of.
template <class T>
OrderKey<T> order_key(T value) {
  const auto bits = std::bit_cast<OrderKey<T>>(value);
  return bits >= kKeyOfZero<T> ? 0 - bits : bits | kKeyOfZero<T>;
}

template <class T>
T value_of_key(OrderKey<T> key) {
  return std::bit_cast<T>(key >= kKeyOfZero<T> ? key ^ kKeyOfZero<T> : 0 - key);
}

}  // namespace hornbeam
