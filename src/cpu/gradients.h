#pragma once

#include <vector>

#include "base/workers.h"
#include "cpu/kernels.h"
#include "cpu/shards.h"

namespace hornbeam::cpu {

// What each pass finds in two runs of rows, together.
inline void join_largest(GradientStats& own, const GradientStats& other) {
  own.largest_gradient = std::max(own.largest_gradient, other.largest_gradient);
  own.largest_hessian = std::max(own.largest_hessian, other.largest_hessian);
  own.active_rows += other.active_rows;
}

inline void join_sizes(GradientStats& own, const GradientStats& other) {
  own.gradient_size += other.gradient_size;
  own.hessian_size += other.hessian_size;
  own.gradient_squares += other.gradient_squares;
}

inline void join_rounding(GradientStats& own, const GradientStats& other) {
  own.coarse_rows += other.coarse_rows;
  own.narrow_hessian += other.narrow_hessian;
}

// One tree's derivatives as a histogram cell for each row.
class RowCells {
 public:
  RowCells(const Kernels& kernels, const Shards& shards, int64_t padded_rows);

  // As in TreePasses.
  void find_largest(const GradientPair* pairs, GradientStats& stats, Workers& workers);
  void add_sizes(GradientStats& stats, Workers& workers);
  Sums make_narrow(const TreeScale& scale, GradientStats& stats, Workers& workers);
  Sums make_wide(const TreeScale& scale, int count_bits, Workers& workers);

  const int64_t* cells() const { return cells_.data(); }
  // Once a tree has grown, its cells' memory is free for a tag for each row of a shard.
  LeafTag* tags(int64_t shard) { return reinterpret_cast<LeafTag*>(&cells_[shards_.begin(shard)]); }
  bool is_wide() const { return is_wide_; }
  bool are_all_active() const { return active_rows_ == shards_.rows(); }
  // The hessian that all active rows have to the last bit, or zero.
  float even_hessian() const { return even_hessian_; }

 private:
  struct alignas(128) Part {
    GradientStats stats;
    Sums total;
  };

  template <class Pass>
  void run_pass(Workers& workers, Pass pass);
  Sums total() const;

  const Kernels& kernels_;
  Shards shards_;
  int64_t padded_rows_;
  std::vector<Part> parts_;
  Buffer<int64_t> cells_;
  const GradientPair* pairs_ = nullptr;
  int64_t active_rows_ = 0;
  float even_hessian_ = 0;
  bool is_wide_ = false;
};

}  // namespace hornbeam::cpu
