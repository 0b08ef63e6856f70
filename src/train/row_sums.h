// Reductions over rows on the host, whose results do not depend on how the rows are divided
// between threads, or between the members of a cluster.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "base/row_vector.h"
#include "base/workers.h"

namespace hornbeam {

// Adds values that are at most `unit` in size, as integers.
class ExactSum {
 public:
  explicit ExactSum(double unit = 1) : unit_(unit), inverse_(1 / unit) {}

  void add(double value) { quanta_ += static_cast<int64_t>(value * inverse_ * 0x1p61); }
  void add(const ExactSum& other) { quanta_ += other.quanta_; }
  double divided_by(double divisor) const {
    return static_cast<double>(quanta_) * 0x1p-61 / divisor * unit_;
  }
  double value() const { return divided_by(1); }

 private:
  double unit_;
  double inverse_;
  __extension__ __int128 quanta_ = 0;
};

inline void add_over(const Cluster& cluster, std::span<ExactSum> sums) {
  cluster.reduce(sums, [](ExactSum& own, const ExactSum& other) { own.add(other); });
}

// Enough runs for many threads, but few enough that each can have a large result.
inline int64_t rows_per_task(size_t rows) {
  constexpr int64_t kFewestRows = 8192;
  constexpr int64_t kMostTasks = 1024;
  return std::max(kFewestRows, divide_up(static_cast<int64_t>(rows), kMostTasks));
}

// The first touch of a page costs far more than filling it, so the threads share that.
template <class T>
RowVector<T> make_zeros(size_t size, Workers& workers) {
  constexpr int64_t kBytesPerTask = 1 << 20;
  RowVector<T> zeros;
  zeros.reserve(size);
  auto* bytes = reinterpret_cast<std::byte*>(zeros.data());
  workers.run_ranges(size * sizeof(T), kBytesPerTask, [&](int64_t begin, int64_t end, int) {
    std::fill(bytes + begin, bytes + end, std::byte{});
  });
  zeros.resize(size);
  return zeros;
}

// Calls visit(row) for each, on any thread.
template <class Visit>
void visit_rows(size_t rows, Workers& workers, Visit visit) {
  workers.run_ranges(rows, rows_per_task(rows), [&](int64_t begin, int64_t end, int) {
    for (int64_t row = begin; row < end; ++row) visit(row);
  });
}

// Each run of this member's rows is folded into its own copy of `start` by visit(result, row).
template <class T, class Visit>
std::vector<T> fold_rows(size_t rows, const T& start, Workers& workers, Visit visit) {
  const int64_t step = rows_per_task(rows);
  std::vector<T> parts(divide_up(rows, step), start);
  workers.run_ranges(rows, step, [&](int64_t begin, int64_t end, int) {
    T part = start;
    for (int64_t row = begin; row < end; ++row) visit(part, row);
    parts[begin / step] = std::move(part);
  });
  return parts;
}

// Adds to `counts` what visit(copy, row) adds to a thread's copy of them, for this member's rows.
template <class Visit>
void count_rows(size_t rows, std::span<int64_t> counts, Workers& workers, Visit visit) {
  constexpr size_t kCacheLineWords = 8;
  std::vector<std::vector<int64_t>> copies(workers.size());
  const int64_t step = std::max(rows_per_task(rows), std::ssize(counts));
  workers.run_ranges(rows, step, [&](int64_t begin, int64_t end, int worker) {
    copies[worker].resize(counts.size() + kCacheLineWords);
    int64_t* own = copies[worker].data();
    for (int64_t row = begin; row < end; ++row) visit(own, row);
  });
  for (const std::vector<int64_t>& copy : copies) {
    std::ranges::transform(counts, copy, counts.begin(), std::plus());
  }
}

template <class Size>
double largest_of(size_t rows, Workers& workers, Size size) {
  double largest = 0;
  const auto raise = [&](double& most, int64_t row) { most = std::max(most, size(row)); };
  for (const double part : fold_rows(rows, 0.0, workers, raise)) largest = std::max(largest, part);
  return workers.cluster().max(largest);
}

template <class Term>
ExactSum sum_of(size_t rows, double unit, Workers& workers, Term term) {
  ExactSum sum(unit);
  const auto add = [&](ExactSum& part, int64_t row) { part.add(term(row)); };
  for (const ExactSum& part : fold_rows(rows, sum, workers, add)) sum.add(part);
  add_over(workers.cluster(), {&sum, 1});
  return sum;
}

}  // namespace hornbeam
