#pragma once

#include <vector>

#include "backend/passes.h"
#include "cuda/histogram_builder.h"
#include "cuda/station.h"

namespace hornbeam::cuda {

// Each pass launches the kernels of a whole round, on work that it lists itself.
class CardTree final : public TreePasses {
 public:
  explicit CardTree(Station& station) : station_(station), histograms_(station) {}

  void choose_output(int32_t output) override;
  void count_gradients(std::span<int64_t, kGradientBuckets> rows, Workers& workers) override;
  void thin_rows(const GradientSample& sample, float cutoff, Workers& workers) override;
  void find_largest(GradientStats& stats, Workers& workers) override;
  void add_sizes(GradientStats& stats, Workers& workers) override;
  Sums make_narrow(const TreeScale& scale, GradientStats& stats, Workers& workers) override;
  Sums make_wide(const TreeScale& scale, int count_bits, Workers& workers) override;
  void plant(Workers& workers) override;
  void split(std::span<const GrownNode> nodes, std::span<const int32_t> parents, bool will_search,
             Workers& workers) override;
  int64_t count(int32_t node) const override { return ranges_[node].rows; }
  void build(const HistogramLayout& layout, std::span<const WantedHistogram> wanted,
             Workers& workers) override;
  void sum_leaves(GrownTree& tree, std::span<const int32_t> leaves, Workers& workers) override;
  void weigh_residuals(const GrownTree& tree, std::span<const uint64_t> keys, int shift,
                       std::span<int64_t> weights, Workers& workers) override;
  void add_leaves(const GrownTree& tree, Workers& workers) override;

 private:
  void measure_sizes(TreeRecord* record, Workers& workers);
  BinTest test_of(const GrownNode& node) const;

  Station& station_;
  HistogramBuilder histograms_;
  bool is_thinned_ = false;
  GradientStats own_stats_;       // The sizes are measured against its own maxima.
  std::vector<RowRange> ranges_;  // By node.
  std::vector<int32_t> leaves_;
  DeviceArray<Expansion> expansions_;
  DeviceArray<BranchDetail> split_details_;
  DeviceArray<Fork> forks_;
  DeviceArray<GrownNode> nodes_;
  DeviceArray<double> values_;
  DeviceArray<int32_t> leaf_numbers_;
  DeviceArray<uint32_t> keys_;
  DeviceArray<int64_t> digit_weights_;
};

}  // namespace hornbeam::cuda
