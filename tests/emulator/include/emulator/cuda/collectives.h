// Barriers, shuffles and votes: the calls at which one thread waits for others.
#pragma once

#include <cstdint>

namespace hornbeam::emulator {

// As a default argument, this records where the caller is.
struct CallSite {
  // NOLINTNEXTLINE(google-explicit-constructor)
  CallSite(const char* file_name = __builtin_FILE(), int line_number = __builtin_LINE())
      : file(file_name), line(line_number) {}

  const char* file;
  int line;
};

enum class WarpOperation { kSync, kIndex, kUp, kDown, kXor, kBallot, kMatch };

// Waits for the whole block, and returns how many of its threads voted.
int meet_block(bool vote, CallSite site);

// Waits for the lanes in `mask`, and returns this lane's result.
std::uint64_t meet_warp(WarpOperation operation, unsigned mask, std::uint64_t value,
                        unsigned argument, int width, CallSite site);

template <typename T>
std::uint64_t to_lane_bits(T value) {
  if constexpr (sizeof(T) == 4) {
    return __builtin_bit_cast(std::uint32_t, value);
  } else {
    return __builtin_bit_cast(std::uint64_t, value);
  }
}

template <typename T>
T shuffle(WarpOperation operation, unsigned mask, T value, unsigned argument, int width,
          CallSite site) {
  const std::uint64_t bits = meet_warp(operation, mask, to_lane_bits(value), argument, width, site);
  if constexpr (sizeof(T) == 4) {
    return __builtin_bit_cast(T, static_cast<std::uint32_t>(bits));
  } else {
    return __builtin_bit_cast(T, bits);
  }
}

inline unsigned poll_warp(WarpOperation operation, unsigned mask, std::uint64_t value,
                          CallSite site) {
  return static_cast<unsigned>(meet_warp(operation, mask, value, 0, 32, site));
}

}  // namespace hornbeam::emulator

#define HORNBEAM_EMULATOR_SITE hornbeam::emulator::CallSite site = {}

inline void __syncthreads(HORNBEAM_EMULATOR_SITE) { hornbeam::emulator::meet_block(false, site); }

inline int __syncthreads_count(int predicate, HORNBEAM_EMULATOR_SITE) {
  return hornbeam::emulator::meet_block(predicate != 0, site);
}

inline int __syncthreads_or(int predicate, HORNBEAM_EMULATOR_SITE) {
  return __syncthreads_count(predicate, site) != 0;
}

inline int __syncthreads_and(int predicate, HORNBEAM_EMULATOR_SITE) {
  return __syncthreads_count(!predicate, site) == 0;
}

inline void __syncwarp(unsigned mask = 0xFFFFFFFF, HORNBEAM_EMULATOR_SITE) {
  poll_warp(hornbeam::emulator::WarpOperation::kSync, mask, 0, site);
}

inline unsigned __ballot_sync(unsigned mask, int predicate, HORNBEAM_EMULATOR_SITE) {
  return poll_warp(hornbeam::emulator::WarpOperation::kBallot, mask, predicate != 0, site);
}

inline int __any_sync(unsigned mask, int predicate, HORNBEAM_EMULATOR_SITE) {
  return __ballot_sync(mask, predicate, site) != 0;
}

inline int __all_sync(unsigned mask, int predicate, HORNBEAM_EMULATOR_SITE) {
  return __ballot_sync(mask, predicate, site) == mask;
}

#define HORNBEAM_EMULATOR_SHUFFLE(name, operation, T, Argument)                                   \
  inline T name(unsigned mask, T value, Argument lane, int width = 32, HORNBEAM_EMULATOR_SITE) {  \
    return hornbeam::emulator::shuffle(hornbeam::emulator::WarpOperation::operation, mask, value, \
                                       static_cast<unsigned>(lane), width, site);                 \
  }

// Overloads rather than templates, so that arguments promote, or fail to, as they do under nvcc.
#define HORNBEAM_EMULATOR_EXCHANGES(T)                                               \
  HORNBEAM_EMULATOR_SHUFFLE(__shfl_sync, kIndex, T, int)                             \
  HORNBEAM_EMULATOR_SHUFFLE(__shfl_up_sync, kUp, T, unsigned)                        \
  HORNBEAM_EMULATOR_SHUFFLE(__shfl_down_sync, kDown, T, unsigned)                    \
  HORNBEAM_EMULATOR_SHUFFLE(__shfl_xor_sync, kXor, T, int)                           \
  inline unsigned __match_any_sync(unsigned mask, T value, HORNBEAM_EMULATOR_SITE) { \
    return poll_warp(hornbeam::emulator::WarpOperation::kMatch, mask,                \
                     hornbeam::emulator::to_lane_bits(value), site);                 \
  }

HORNBEAM_EMULATOR_EXCHANGES(int)
HORNBEAM_EMULATOR_EXCHANGES(unsigned)
HORNBEAM_EMULATOR_EXCHANGES(long)
HORNBEAM_EMULATOR_EXCHANGES(unsigned long)
HORNBEAM_EMULATOR_EXCHANGES(long long)
HORNBEAM_EMULATOR_EXCHANGES(unsigned long long)
HORNBEAM_EMULATOR_EXCHANGES(float)
HORNBEAM_EMULATOR_EXCHANGES(double)

#undef HORNBEAM_EMULATOR_EXCHANGES
#undef HORNBEAM_EMULATOR_SHUFFLE
#undef HORNBEAM_EMULATOR_SITE
