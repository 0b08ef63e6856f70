// A round as passes over one device's own rows, for the members of a cluster, which combine what
// each pass finds before the next begins. Any set may have no rows here.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "backend/training.h"
#include "base/selection.h"
#include "base/workers.h"
#include "math/fixed_point.h"
#include "math/gradient_sample.h"
#include "math/split.h"

namespace hornbeam {

// Where every member puts a tree's features in a histogram. A cell holds the sum over its bin and
// those before it, as one word if narrow and two if wide. Cells past a feature's last value bin
// repeat it, and missing values have none.
struct HistogramLayout {
  std::span<const int32_t> features;     // As in RoundPlan.
  std::span<const int64_t> first_cells;  // For each of them, then the end.

  // Negative if the tree does not use the feature.
  int64_t first_cell(int32_t feature) const {
    const auto found = std::ranges::lower_bound(features, feature);
    return found != features.end() && *found == feature ? first_cells[found - features.begin()]
                                                        : -1;
  }
};

struct WantedHistogram {
  int32_t node = 0;
  int64_t* words = nullptr;  // In host memory, and not cleared.
};

// In the order of one tree. Only its active rows count, until add_leaves.
class TreePasses {
 public:
  virtual ~TreePasses() = default;

  virtual void choose_output(int32_t output) = 0;

  // The passes of math/gradient_sample.h, if the plan has such a sample. `rows` starts as zeros.
  virtual void count_gradients(std::span<int64_t, kGradientBuckets> rows, Workers& workers) = 0;
  virtual void thin_rows(const GradientSample& sample, float cutoff, Workers& workers) = 0;

  // Those of math/fixed_point.h. Each fills in its own fields from its own rows, and finds all
  // members' totals in the earlier ones. The last two return the sum of the rows' cells.
  virtual void find_largest(GradientStats& stats, Workers& workers) = 0;
  virtual void add_sizes(GradientStats& stats, Workers& workers) = 0;
  virtual Sums make_narrow(const TreeScale& scale, GradientStats& stats, Workers& workers) = 0;
  // Only if the tree needs them.
  virtual Sums make_wide(const TreeScale& scale, int count_bits, Workers& workers) = 0;

  // Puts the rows in node 0.
  virtual void plant(Workers& workers) = 0;
  // Deals each parent's rows to its children. Unless `will_search`, those are never counted, built
  // or split. Best-first growth may later take a split back.
  virtual void split(std::span<const GrownNode> nodes, std::span<const int32_t> parents,
                     bool will_search, Workers& workers) = 0;
  // These two are for the root before any split, and then for the children of the latest. The
  // layout stays the same throughout a tree.
  virtual int64_t count(int32_t node) const = 0;
  virtual void build(const HistogramLayout& layout, std::span<const WantedHistogram> wanted,
                     Workers& workers) = 0;

  // Fills in the rows and sums of `leaves`, which are all of the tree's that can be reached.
  virtual void sum_leaves(GrownTree& tree, std::span<const int32_t> leaves, Workers& workers) = 0;
  // For quantile leaves: a pass of select_keys, with a search for each leaf. Its items are its
  // rows, each with its residual_key and quantile_weight.
  virtual void weigh_residuals(const GrownTree& tree, std::span<const uint64_t> keys, int shift,
                               std::span<int64_t> weights, Workers& workers) = 0;
  // Adds the leaves' values to the output's scores, in every row of every set.
  virtual void add_leaves(const GrownTree& tree, Workers& workers) = 0;
};

class RowPasses {
 public:
  virtual ~RowPasses() = default;

  // The weighted derivatives of all outputs, from the scores so far or the plan's own.
  virtual void derive(const RoundPlan& plan, Workers& workers) = 0;
  // For one output's tree after another.
  virtual TreePasses& tree() = 0;

  // The passes of math/loss_sum.h, for problem.metrics[metric], which is not ordered. The second
  // adds up the values of the set's latest first pass.
  virtual double find_largest_loss(size_t set, size_t metric, Workers& workers) = 0;
  virtual int64_t add_losses(size_t set, double factor, Workers& workers) = 0;

  // As in TrainingBackend.
  virtual void read_scores(size_t set, std::span<double> scores) = 0;
  virtual void write_scores(size_t set, std::span<const double> scores) = 0;
};

}  // namespace hornbeam
