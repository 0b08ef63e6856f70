#pragma once

#include <vector>

#include "cpu/finder.h"
#include "cpu/host_rows.h"
#include "cpu/leaf_quantiles.h"
#include "cpu/leaves.h"
#include "cpu/sparse_search.h"
#include "cpu/split_search.h"

namespace hornbeam::cpu {

// The CPU's passes and memory for one tree at a time. As a Finder, it needs all the rows.
class HostTree final : public TreePasses, public Finder {
 public:
  HostTree(HostRows& shared, int threads, int64_t histogram_budget);

  void choose_output(int32_t output) override { output_ = output; }
  void count_gradients(std::span<int64_t, kGradientBuckets> rows, Workers& workers) override;
  void thin_rows(const GradientSample& sample, float cutoff, Workers& workers) override;
  void find_largest(GradientStats& stats, Workers& workers) override {
    cells_.find_largest(pairs(), stats, workers);
  }
  void add_sizes(GradientStats& stats, Workers& workers) override {
    cells_.add_sizes(stats, workers);
  }
  Sums make_narrow(const TreeScale& scale, GradientStats& stats, Workers& workers) override {
    return cells_.make_narrow(scale, stats, workers);
  }
  Sums make_wide(const TreeScale& scale, int count_bits, Workers& workers) override {
    return cells_.make_wide(scale, count_bits, workers);
  }
  void plant(Workers& workers) override;
  void split(std::span<const GrownNode> nodes, std::span<const int32_t> parents, bool will_search,
             Workers& workers) override {
    rows_.split(nodes, parents, will_search, workers);
  }
  int64_t count(int32_t node) const override { return rows_.count(node); }
  void build(const HistogramLayout& layout, std::span<const WantedHistogram> wanted,
             Workers& workers) override;
  void sum_leaves(GrownTree& tree, std::span<const int32_t> leaves, Workers& workers) override;
  void weigh_residuals(const GrownTree& tree, std::span<const uint64_t> keys, int shift,
                       std::span<int64_t> weights, Workers& workers) override;
  void add_leaves(const GrownTree& tree, Workers& workers) override;

  void start_tree(std::span<const int32_t> features, bool wide) override;
  Histogram* take_histogram() override {
    return sparse_search_.may_keep_more() ? pool_.take() : nullptr;
  }
  void give_back(Histogram* histogram) override { pool_.give_back(histogram); }
  void find_splits(const TreeSearch& tree, std::span<SearchRequest> requests,
                   Workers& workers) override {
    run(tree, nullptr, requests, workers);
  }
  double histogram_share() const override { return meter_.histogram_share(); }
  void find_quantiles(const GrownTree& tree, std::span<const int32_t> leaves, int output,
                      const TreeSettings& settings, std::span<double> steps,
                      Workers& workers) override;

 private:
  GradientPair* pairs() { return shared_.pairs_of(output_); }
  void run(const TreeSearch& tree, const HistogramLayout* layout, std::span<SearchRequest> requests,
           Workers& workers);

  HostRows& shared_;
  const Dataset& set_;
  RowCells cells_;
  NodeRows rows_;
  SearchMeter meter_;
  SplitSearch search_;
  SparseSearch sparse_search_;
  HistogramPool pool_;
  Leaves leaves_;
  LeafQuantiles quantiles_;
  int32_t output_ = 0;
  std::vector<int32_t> built_nodes_;
};

}  // namespace hornbeam::cpu
