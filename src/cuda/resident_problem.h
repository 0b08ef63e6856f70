#pragma once

#include <span>
#include <vector>

#include "cuda/device.h"
#include "cuda/memory.h"
#include "cuda/state.h"
#include "cuda/stream.h"

namespace hornbeam::cuda {

// A TrainingProblem on the current card, with its scores: all that lasts from round to round.
class ResidentProblem {
 public:
  ResidentProblem(const TrainingProblem& problem, const Card& card, const Tuning& tuning,
                  Workers& workers);

  const Problem& view() const { return view_; }

  void read_scores(size_t set, std::span<double> scores);
  void write_scores(size_t set, std::span<const double> scores);

 private:
  struct SetMemory {
    DeviceArray<uint8_t> codes;
    DeviceArray<double> targets;
    DeviceArray<float> weights;
    DeviceArray<double> scores;
    DeviceArray<double> row_losses;
  };

  // The sources of copies, which an interrupt may leave queued.
  std::vector<Set> host_views_;
  std::vector<int32_t> host_missing_codes_;

  std::vector<SetMemory> sets_;
  DeviceArray<double> intercepts_;
  DeviceArray<Set> evaluation_;
  DeviceArray<int32_t> missing_codes_;
  DeviceArray<GradientPair> derivatives_;
  Problem view_;
  Stream stream_;
};

}  // namespace hornbeam::cuda
