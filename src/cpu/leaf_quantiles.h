#pragma once

#include <span>
#include <vector>

#include "cpu/gradients.h"
#include "cpu/partition.h"
#include "math/leaf_quantile.h"

namespace hornbeam::cpu {

// Finds the steps of math/leaf_quantile.h. Rows are gathered leaf by leaf, and each leaf's range of
// keys is then narrowed by counting.
class LeafQuantiles {
 public:
  // `leaves` are by tag, and the rows are tagged in the cells' memory. The other arrays are of one
  // output.
  void gather(const Loss& loss, std::span<const int32_t> leaves, const NodeRows& rows,
              RowCells& cells, const GradientPair* pairs, const double* targets,
              const double* scores, const TreeScale& scale, Workers& workers);

  // Any number of threads may each take another leaf.
  double step(LeafTag leaf, const QuantileGoal& goal);
  double interpolated_step(LeafTag leaf, const Loss& loss, int output,
                           const TreeScale& scale) const;
  // A pass of select_keys, for one leaf.
  void weigh(LeafTag leaf, uint64_t key, int shift, int64_t* weights) const;

 private:
  Buffer<uint32_t> keys_;
  Buffer<int64_t> weights_;
  int64_t even_weight_ = 0;  // If not zero, every row's, and weights_ is not filled.
  std::vector<int64_t> starts_;
  std::vector<int64_t> cursors_;  // By shard, then by leaf.
};

}  // namespace hornbeam::cpu
