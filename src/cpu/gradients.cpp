#include "cpu/gradients.h"

#include <algorithm>

namespace hornbeam::cpu {

RowCells::RowCells(const Kernels& kernels, const Shards& shards, int64_t padded_rows)
    : kernels_(kernels),
      shards_(shards),
      padded_rows_(padded_rows),
      parts_(shards.count()),
      cells_(padded_rows) {}

template <class Pass>
void RowCells::run_pass(Workers& workers, Pass pass) {
  workers.run(shards_.count(), [&](int64_t shard, int) {
    const int64_t begin = shards_.begin(shard);
    pass(pairs_ + begin, begin, round_up(shards_.size(shard), kRowGroup), parts_[shard]);
  });
}

void RowCells::find_largest(const GradientPair* pairs, GradientStats& stats, Workers& workers) {
  pairs_ = pairs;
  run_pass(workers, [&](const GradientPair* own, int64_t, int64_t count, Part& part) {
    kernels_.find_largest(own, count, part.stats);
  });
  for (const Part& part : parts_) join_largest(stats, part.stats);
  active_rows_ = stats.active_rows;
}

void RowCells::add_sizes(GradientStats& stats, Workers& workers) {
  run_pass(workers, [&](const GradientPair* own, int64_t, int64_t count, Part& part) {
    part.stats = stats;
    kernels_.add_sizes(own, count, part.stats);
  });
  for (const Part& part : parts_) join_sizes(stats, part.stats);
}

Sums RowCells::make_narrow(const TreeScale& scale, GradientStats& stats, Workers& workers) {
  // Sizes keep all 24 bits of the largest, so any smaller hessian has a smaller one.
  const int64_t largest = size_quanta(stats.largest_hessian, size_factor(stats.largest_hessian));
  even_hessian_ = stats.hessian_size == stats.active_rows * largest ? stats.largest_hessian : 0;
  is_wide_ = false;
  run_pass(workers, [&](const GradientPair* own, int64_t begin, int64_t count, Part& part) {
    part.total = kernels_.make_narrow(own, count, scale, cells_.data() + begin, part.stats);
  });
  for (const Part& part : parts_) join_rounding(stats, part.stats);
  return total();
}

Sums RowCells::make_wide(const TreeScale& scale, int count_bits, Workers& workers) {
  is_wide_ = true;
  if (cells_.size() == padded_rows_) cells_ = Buffer<int64_t>(2 * padded_rows_);
  run_pass(workers, [&](const GradientPair* own, int64_t begin, int64_t count, Part& part) {
    part.total = kernels_.make_wide(own, count, scale, count_bits, &cells_[2 * begin]);
  });
  return total();
}

Sums RowCells::total() const {
  Sums sum;
  for (const Part& part : parts_) sum = sum + part.total;
  return sum;
}

}  // namespace hornbeam::cpu
