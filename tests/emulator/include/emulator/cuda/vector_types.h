// CUDA's short vectors, each aligned to its size, and launch dimensions.
#pragma once

#define HORNBEAM_EMULATOR_PAIR(name, Element)   \
  struct alignas(2 * sizeof(Element)) name##2 { \
    Element x, y;                               \
  };                                            \
  inline name##2 make_##name##2(Element x, Element y) { return {x, y}; }

#define HORNBEAM_EMULATOR_PAIR_AND_QUAD(name, Element) \
  HORNBEAM_EMULATOR_PAIR(name, Element)                \
  struct alignas(4 * sizeof(Element)) name##4 {        \
    Element x, y, z, w;                                \
  };                                                   \
  inline name##4 make_##name##4(Element x, Element y, Element z, Element w) { return {x, y, z, w}; }

HORNBEAM_EMULATOR_PAIR_AND_QUAD(char, signed char)
HORNBEAM_EMULATOR_PAIR_AND_QUAD(uchar, unsigned char)
HORNBEAM_EMULATOR_PAIR_AND_QUAD(short, short)
HORNBEAM_EMULATOR_PAIR_AND_QUAD(ushort, unsigned short)
HORNBEAM_EMULATOR_PAIR_AND_QUAD(int, int)
HORNBEAM_EMULATOR_PAIR_AND_QUAD(uint, unsigned)
HORNBEAM_EMULATOR_PAIR_AND_QUAD(float, float)
HORNBEAM_EMULATOR_PAIR(longlong, long long)
HORNBEAM_EMULATOR_PAIR(ulonglong, unsigned long long)
HORNBEAM_EMULATOR_PAIR(double, double)

#undef HORNBEAM_EMULATOR_PAIR_AND_QUAD
#undef HORNBEAM_EMULATOR_PAIR

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}

  unsigned x, y, z;
};
