// Limits a child's rows without counting them: each bin is taken to hold its share of the node's
// rows by hessian, rounded to a whole number. A pass adds up the bins on the side where it started,
// and the other side has the rest.
#pragma once

#include "math/split.h"

namespace hornbeam {

class RowEstimate {
 public:
  HB_INLINE RowEstimate(int64_t rows, const Sums& total, const SplitRules& rules)
      : rows_(static_cast<int32_t>(rows)),
        least_(rules.min_estimated_rows),
        per_hessian_(static_cast<float>(rows) /
                     static_cast<float>(greater<int64_t>(total.hessian, 1))) {}

  // Takes a bin's hessian from cells of either width.
  template <class I>
  HB_INLINE Like<int32_t, I> of(I hessian) const {
    return convert<int32_t>(convert<float>(hessian) * per_hessian_ + 0.5F);
  }

  template <class C>
  HB_INLINE auto allows(C one_side) const {
    return lesser(one_side, rows_ - one_side) >= least_;
  }

  // From the rows of the value bins up to a candidate's, and of all of them.
  HB_INLINE bool allows_pass(bool missing_left, int32_t through, int32_t all) const {
    return allows(missing_left ? all - through : through);
  }

  // Whether a side with this hessian, among `bins` that have rows, could be rounded up to enough.
  HB_INLINE bool might_allow(int64_t hessian, int64_t bins) const {
    return of(hessian) + bins + 1 + rows_ / (1 << 20) >= least_;
  }

  HB_INLINE int32_t rows() const { return rows_; }

 private:
  int32_t rows_;
  int32_t least_;
  float per_hessian_;
};

}  // namespace hornbeam
