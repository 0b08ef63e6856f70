// Reductions over rows on the host, whose results do not depend on how the rows are divided
// between threads, or between the members of a cluster.
#pragma once

#include <algorithm>
#include <vector>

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

// Each run of this member's rows is folded into its own copy of `start` by visit(result, row).
template <class T, class Visit>
std::vector<T> fold_rows(size_t rows, const T& start, Workers& workers, Visit visit) {
  constexpr int64_t kRowsPerTask = 1 << 16;
  const auto count = static_cast<int64_t>(rows);
  std::vector<T> parts(divide_up(count, kRowsPerTask), start);
  workers.run_ranges(count, kRowsPerTask, [&](int64_t begin, int64_t end, int) {
    T part = start;
    for (int64_t row = begin; row < end; ++row) visit(part, row);
    parts[begin / kRowsPerTask] = std::move(part);
  });
  return parts;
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
