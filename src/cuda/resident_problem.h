#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cuda/capacity.h"
#include "cuda/memory.h"
#include "cuda/stream.h"

namespace hornbeam::cuda {

// A cluster member's passes leave the search of sparse features, and ordered metrics, to the host.
enum class Use { kRounds, kPasses };

// A TrainingProblem on the current card. No kernel changes it, so any number of models share it.
class ResidentProblem {
 public:
  ResidentProblem(const TrainingProblem& problem, Use use, const Tuning& tuning, Workers& workers);

  const TrainingProblem& source() const { return source_; }

  // What its data asks for, whatever the trees.
  const Demand& demand() const { return demand_; }
  std::span<const int32_t> falling_codes() const { return falling_codes_; }

  // These two give the model at `place` in a wave its working memory. They leave its rounds, sets
  // and scores for the caller to fill in.
  Problem view(const Arrays& arrays, uint32_t place) const;
  Set view_of_set(size_t set, const Arrays& arrays, uint32_t place) const;

  // Idle between calls, unless a Station has the problem to itself.
  Stream& stream() { return stream_; }

 private:
  class Builder;

  struct ResidentSet {
    Set view;
    // Where its working memory starts in a model's.
    int64_t first_row_loss;
    int64_t first_scored_row;
    int64_t first_weight_before;
  };

  const TrainingProblem& source_;
  Demand demand_;
  std::vector<int32_t> falling_codes_;
  // The sources of copies, which an interrupt may leave queued.
  std::vector<std::shared_ptr<void>> sources_;
  DeviceArrays arrays_;
  Problem view_;
  std::vector<ResidentSet> sets_;
  Stream stream_;
};

}  // namespace hornbeam::cuda
