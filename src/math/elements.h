// How a table's stored elements are read as numbers.
#pragma once

#include "math/lanes.h"

namespace hornbeam {

enum class ElementType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat16,
  kFloat32,
  kFloat64,
};

struct Half {
  uint16_t bits;

  HB_INLINE explicit operator float() const {
    const uint32_t sign = static_cast<uint32_t>(bits & 0x8000) << 16;
    const uint32_t rest = static_cast<uint32_t>(bits & 0x7fff) << 13;
    if ((bits & 0x7c00) == 0x7c00) return bits_as<float>(sign | rest | 0x7f800000);
    // The product corrects the exponent's bias and normalises denormals.
    return bits_as<float>(sign | rest) * 0x1p112F;
  }
  HB_INLINE explicit operator double() const { return static_cast<float>(*this); }
};

// Calls visit with a value of the C++ type that stores such elements.
template <class Visit>
HB_INLINE auto with_stored_type(ElementType type, Visit visit) {
  switch (type) {
    case ElementType::kInt8:
      return visit(int8_t{});
    case ElementType::kInt16:
      return visit(int16_t{});
    case ElementType::kInt32:
      return visit(int32_t{});
    case ElementType::kInt64:
      return visit(int64_t{});
    case ElementType::kBool:
    case ElementType::kUint8:
      return visit(uint8_t{});
    case ElementType::kUint16:
      return visit(uint16_t{});
    case ElementType::kUint32:
      return visit(uint32_t{});
    case ElementType::kUint64:
      return visit(uint64_t{});
    case ElementType::kFloat16:
      return visit(Half{});
    case ElementType::kFloat32:
      return visit(float{});
    case ElementType::kFloat64:
      break;
  }
  return visit(double{});
}

// The entry of a dictionary for `levels` categories that a value is read as.
HB_INLINE int64_t category_number(double value, int64_t levels) {
  const bool in_range = value >= 0 && value < static_cast<double>(levels);
  const int64_t whole = in_range ? static_cast<int64_t>(value) : levels;
  return static_cast<double>(whole) == value ? whole : levels;
}

// How a column's value picks its entry of a dictionary, whose last entry is for NaN. Only models
// from other libraries have more than the first. The numbers are part of the model format.
enum class Lookup : uint8_t {
  kExact,  // Anything but a category's number is read as NaN.
  // In these two, the entry before the last is for numbers that are out of range.
  kFloat32Floor,
  kTruncated,
  kZeroIsMissing,  // A value that is not within kNearZero of zero stands for itself.
};

inline constexpr double kNearZero = 1e-35F;

// `last` is the index of the last entry.
HB_INLINE double look_up(double value, const double* entries, int64_t last, Lookup lookup) {
  if (lookup == Lookup::kExact) return entries[category_number(value, last)];
  if (value != value) return entries[last];
  if (lookup == Lookup::kZeroIsMissing) {
    return value >= -kNearZero && value <= kNearZero ? entries[last] : value;
  }
  const bool is_floored = lookup == Lookup::kFloat32Floor;
  const double number = is_floored ? static_cast<float>(value) : value;
  const bool in_range =
      (is_floored ? number >= 0 : number > -1) && number < static_cast<double>(last);
  return entries[in_range ? static_cast<int64_t>(number) : last - 1];
}

}  // namespace hornbeam
