// Prints the least seconds that one core takes for each of training's basic operations.
//
//   limits_costs [BYTES]...
//
// The loops work in the L1 cache with the widest vectors, and do nothing else. Each BYTES adds the
// cost of a byte in a repeated streaming read of that many.
#include <algorithm>
#include <array>
#include <iostream>
#include <numeric>
#include <random>
#include <string>

#include "base/buffer.h"
#include "base/clock.h"
#include "math/links.h"

namespace hornbeam {
namespace {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

using Floats = VectorType<float, kVectorBytes / 4>::Type;
using Ints = VectorType<int32_t, kVectorBytes / 4>::Type;
using Longs = VectorType<int64_t, kVectorBytes / 8>::Type;

constexpr int kValues = 2048;  // Of four bytes.
constexpr int kVectors = 4 * kValues / kVectorBytes;

// The compiler must take it that this reads and changes any memory.
void escape(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

// The best of many short trials, so that other work on the machine does not raise a floor.
template <class Loop>
double least_seconds(int64_t operations, Loop loop) {
  constexpr int64_t kOperationsInTrial = 1 << 23;
  constexpr double kSeconds = 0.15;
  const int64_t repeats = divide_up(kOperationsInTrial, operations);
  double least = kSeconds;
  for (const Stopwatch all; all.seconds() < kSeconds;) {
    const Stopwatch trial;
    for (int64_t i = 0; i < repeats; ++i) loop();
    least = std::min(least, trial.seconds());
  }
  return least / static_cast<double>(repeats * operations);
}

template <class V>
std::array<V, kVectors> some_values() {
  std::array<V, kVectors> values;
  for (int i = 0; i < kVectors; ++i) values[i] = splat<V>(1 + i % 7);
  return values;
}

// A load, an addition and a store, at a place that a random byte picks among 256.
template <int kTables>
double addition() {
  alignas(64) std::array<int64_t, 256 * kTables> tables{};
  std::array<uint8_t, 8192> codes;
  std::ranges::generate(codes, std::mt19937());
  return least_seconds(codes.size(), [&] {
    escape(codes.data());
    for (size_t row = 0; row < codes.size(); row += kTables) {
#pragma GCC unroll 16
      for (int table = 0; table < kTables; ++table) {
        int64_t* cell = tables.data() + codes[row + table];
        asm("" : "+r"(cell));  // An indexed address is slower.
        cell[256 * table] += static_cast<int64_t>(row);
      }
    }
    escape(tables.data());
  });
}

// Of one 8-byte cell from another, in place.
double subtraction() {
  auto parent = some_values<Longs>();
  const auto child = some_values<Longs>();
  return least_seconds(kValues / 2, [&] {
    escape(child.data());
#pragma GCC unroll 8
    for (int i = 0; i < kVectors; ++i) parent[i] -= child[i];
    escape(parent.data());
  });
}

// For each value, one evaluation of formula(value, another).
template <class V, class Formula>
double evaluation(Formula formula) {
  const auto firsts = some_values<V>();
  const auto seconds = some_values<V>();
  std::array<Floats, kVectors> results;
  return least_seconds(kValues, [&] {
    escape(firsts.data());
    escape(seconds.data());
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i) results[i] = formula(firsts[i], seconds[i]);
    escape(results.data());
  });
}

// A candidate's score from its left sums, with no check of the children's sizes and no maximum.
Floats gain(Ints gradient, Ints hessian) {
  const Floats left = convert<float>(hessian) + 1.0F;
  const Floats right = convert<float>(100 - hessian) + 1.0F;
  const Floats contrast = convert<float>(gradient) * right - convert<float>(9 - gradient) * left;
  return contrast * contrast / (left * right);
}

// The exponential is the product's, because no other gives the same bits.
Floats derivative(Floats score, Floats label) { return chances(score).yes - label; }

// One level of a search for a bin, without fetching the threshold.
double comparison() {
  constexpr int kLevels = 8;
  const auto search = [](Floats value, Floats threshold) {
    Ints node{};
    for (int level = 0; level < kLevels; ++level) {
      node += value > threshold + static_cast<float>(level) ? node + 1 : node;
    }
    return bits_as<float>(node);
  };
  return evaluation<Floats>(search) / kLevels;
}

double streamed_byte(int64_t bytes) {
  constexpr int kAtOnce = 8;
  Buffer<Longs> memory(round_up(divide_up(bytes, kVectorBytes), kAtOnce));
  std::ranges::fill(memory.span(), splat<Longs>(1));
  return least_seconds(memory.size() * kVectorBytes, [&] {
    std::array<Longs, kAtOnce> sums{};
    for (int64_t first = 0; first < memory.size(); first += kAtOnce) {
      for (int i = 0; i < kAtOnce; ++i) sums[i] |= memory[first + i];
    }
    const Longs sum = std::reduce(sums.begin(), sums.end());
    escape(&sum);
  });
}

}  // namespace
}  // namespace hornbeam

int main(int count, char** words) try {
  using namespace hornbeam;
  const auto print = [](const char* name, double seconds) {
    std::cout << name << ' ' << seconds << '\n';
  };
  print("addition", std::min({addition<4>(), addition<8>(), addition<16>()}));
  print("subtraction", subtraction());
  print("gain", evaluation<Ints>([](Ints a, Ints b) { return gain(a, b); }));
  print("derivative", evaluation<Floats>([](Floats a, Floats b) { return derivative(a, b); }));
  print("comparison", comparison());
  for (int i = 1; i < count; ++i) print(words[i], streamed_byte(std::stoll(words[i])));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
