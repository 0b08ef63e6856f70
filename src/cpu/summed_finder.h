#pragma once

#include <vector>

#include "cpu/finder.h"
#include "cpu/histogram_pool.h"

namespace hornbeam::cpu {

// Searches what the members of a cluster find between them, on any devices.
//
// Of two children, only the one with the lesser hessian is sent, since all members know which that
// is. But each builds whichever has fewer of its own rows, and may subtract to get the other. So
// a kept histogram has two halves: the cluster's sums, and then this member's.
class SummedFinder final : public Finder {
 public:
  SummedFinder(const TrainingProblem& problem, TreePasses& rows, int64_t histogram_budget);

  void start_tree(std::span<const int32_t> features, bool wide) override;
  Histogram* take_histogram() override { return pool_.take(); }
  void give_back(Histogram* histogram) override { pool_.give_back(histogram); }
  void find_splits(const TreeSearch& tree, std::span<SearchRequest> requests,
                   Workers& workers) override;
  double histogram_share() const override { return summing_ / (summing_ + scanning_); }
  void find_quantiles(const GrownTree& tree, std::span<const int32_t> leaves, int output,
                      const TreeSettings& settings, std::span<double> steps,
                      Workers& workers) override;

 private:
  // Some features, which one task scans.
  struct Part {
    int64_t first_word = 0;
    int64_t words = 0;
    std::vector<HistogramFeature> features;
  };

  void build(std::span<const SearchRequest> requests, Workers& workers);
  void scan(const TreeSearch& tree, std::span<SearchRequest> requests, Workers& workers);
  template <class Visit>
  void for_each_part(size_t requests, Workers& workers, Visit visit);

  const Kernels& kernels_;
  const TrainingProblem& problem_;
  TreePasses& rows_;
  int64_t histogram_budget_;
  HistogramPool pool_;
  std::span<const int32_t> features_;
  std::vector<int64_t> first_cells_;
  std::vector<Part> parts_;
  int64_t words_ = 0;  // In one histogram.
  Buffer<int64_t> message_;
  double summing_ = 1e-9;  // Seconds.
  double scanning_ = 0;
};

}  // namespace hornbeam::cpu
