#pragma once

#include <span>

#include "backend/passes.h"
#include "cpu/search_request.h"

namespace hornbeam::cpu {

// The two searches of a tree that depend on where its rows are. With all of them at hand, a
// histogram is scanned as it is built. In a cluster, it is first summed over the members.
class Finder {
 public:
  virtual ~Finder() = default;

  // Takes every histogram back.
  virtual void start_tree(std::span<const int32_t> features, bool wide) = 0;
  // Uninitialised, or null if no more may be kept.
  virtual Histogram* take_histogram() = 0;
  virtual void give_back(Histogram* histogram) = 0;
  virtual void find_splits(const TreeSearch& tree, std::span<SearchRequest> requests,
                           Workers& workers) = 0;
  // The share of that time which goes to building histograms.
  virtual double histogram_share() const = 0;

  // Writes the steps of math/leaf_quantile.h for the `leaves`, which are summed. It need not for
  // one with no rows.
  virtual void find_quantiles(const GrownTree& tree, std::span<const int32_t> leaves, int output,
                              const TreeSettings& settings, std::span<double> steps,
                              Workers& workers) = 0;
};

}  // namespace hornbeam::cpu
