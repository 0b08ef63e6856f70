#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace hornbeam {

// What std::nextafter gives towards minus infinity, for a greater number, without its call.
template <class T>
T just_below(T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  const auto bits = std::bit_cast<Bits>(value == 0 ? -T{0} : value);
  return std::bit_cast<T>(bits + (bits < 0 ? 1 : -1));
}

}  // namespace hornbeam
