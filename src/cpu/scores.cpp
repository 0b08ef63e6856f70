#include "cpu/scores.h"

#include <algorithm>
#include <numeric>

namespace hornbeam::cpu {
namespace {

// An odd number of cache lines, so that one row's outputs do not compete for a cache set.
int64_t stride_for(int64_t padded_rows) { return padded_rows + 8; }

}  // namespace

Scores::Scores(const Kernels& kernels, const TrainingProblem& problem, const Dataset& set,
               Workers& workers)
    : kernels_(kernels),
      problem_(problem),
      set_(set),
      shards_(set.rows(), workers.size()),
      stride_(stride_for(set.bins.padded_rows)),
      scores_(stride_ * problem.loss.outputs) {
  workers.run(shards_.count(), [&](int64_t shard, int) {
    for (int output = 0; output < problem.loss.outputs; ++output) {
      std::fill_n(&scores_[output * stride_ + shards_.begin(shard)],
                  round_up(shards_.size(shard), kRowGroup), problem.intercepts[output]);
    }
  });
}

ScoredRows Scores::rows_of(int64_t shard) const {
  return {problem_.loss,
          set_.targets.data(),
          set_.weights.empty() ? nullptr : set_.weights.data(),
          scores_.data(),
          stride_,
          shards_.begin(shard),
          shards_.end(shard)};
}

void Scores::derive(const RoundPlan& plan, GradientPair* pairs, Workers& workers) const {
  const bool outside = !plan.outside_gradients.empty();
  workers.run(shards_.count(), [&](int64_t shard, int) {
    const int64_t begin = shards_.begin(shard);
    const int64_t size = shards_.size(shard);
    for (int output = 0; outside && output < problem_.loss.outputs; ++output) {
      GradientPair* end = std::copy_n(&plan.outside_gradients[output * set_.rows() + begin], size,
                                      pairs + output * stride_ + begin);
      std::fill_n(end, round_up(size, kRowGroup) - size, GradientPair{});
    }
    kernels_.derive({rows_of(shard), plan.row_sample, problem_.first_global_row, outside, pairs});
  });
}

LossSum Scores::sum_losses(Workers& workers) {
  if (losses_.empty()) losses_ = Buffer<double>(stride_);
  std::vector<double> largest(shards_.count());
  workers.run(shards_.count(), [&](int64_t shard, int) {
    largest[shard] = kernels_.row_losses(rows_of(shard), losses_.data());
  });
  LossSum sum{std::ranges::max(largest), 0};
  std::vector<int64_t> quanta(shards_.count());
  workers.run(shards_.count(), [&](int64_t shard, int) {
    quanta[shard] = kernels_.add_losses(&losses_[shards_.begin(shard)],
                                        round_up(shards_.size(shard), kRowGroup),
                                        loss_factor(sum.largest, set_.rows()));
  });
  sum.quanta = std::reduce(quanta.begin(), quanta.end());
  return sum;
}

void Scores::read(std::span<double> scores) const {
  for (int output = 0; output < problem_.loss.outputs; ++output) {
    std::copy_n(&scores_[output * stride_], set_.rows(), &scores[output * set_.rows()]);
  }
}

void Scores::write(std::span<const double> scores) {
  for (int output = 0; output < problem_.loss.outputs; ++output) {
    std::copy_n(&scores[output * set_.rows()], set_.rows(), &scores_[output * stride_]);
  }
}

}  // namespace hornbeam::cpu
