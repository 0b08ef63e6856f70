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
      scores_(stride_ * problem.loss.outputs),
      ranker_(kernels, problem, set),
      ordered_(problem.loss, set) {
  workers.run(shards_.count(), [&](int64_t shard, int) {
    for (int output = 0; output < problem.loss.outputs; ++output) {
      std::fill_n(&scores_[output * stride_ + shards_.begin(shard)],
                  round_up(shards_.size(shard), kRowGroup), problem.intercepts[output]);
    }
  });
}

ScoredRows Scores::rows_of(int64_t shard) const {
  return {problem_.loss,        set_.targets.data(),
          set_.rows(),          set_.weights.empty() ? nullptr : set_.weights.data(),
          scores_.data(),       stride_,
          shards_.begin(shard), shards_.end(shard)};
}

std::vector<int64_t> Scores::sum_spreads(Workers& workers) const {
  const int outputs = problem_.loss.outputs;
  std::vector<int64_t> sums(shards_.count() * outputs);
  workers.run(std::ssize(sums), [&](int64_t part, int) {
    sums[part] = kernels_.add_spread(rows_of(part / outputs), static_cast<int>(part % outputs));
  });
  for (int64_t part = outputs; part < std::ssize(sums); ++part) sums[part % outputs] += sums[part];
  sums.resize(outputs);
  return sums;
}

void Scores::derive(const RoundPlan& plan, GradientPair* pairs, Workers& workers) {
  const bool outside = !plan.outside_gradients.empty();
  const bool ranks = !outside && is_ranking(problem_.loss.objective);
  if (ranks) ranker_.derive(scores_.data(), pairs, workers);
  std::vector<int64_t> spread_sums;
  if (!outside && problem_.loss.follows_spread()) spread_sums = sum_spreads(workers);
  workers.run(shards_.count(), [&](int64_t shard, int) {
    const int64_t begin = shards_.begin(shard);
    const int64_t size = shards_.size(shard);
    for (int output = 0; (outside || ranks) && output < problem_.loss.outputs; ++output) {
      GradientPair* own = pairs + output * stride_ + begin;
      if (outside) std::copy_n(&plan.outside_gradients[output * set_.rows() + begin], size, own);
      std::fill(own + size, own + round_up(size, kRowGroup), GradientPair{});
    }
    ScoredRows rows = rows_of(shard);
    rows.loss.spread_sums = spread_sums.data();
    kernels_.derive({rows, plan.row_sample, listed_numbers(set_), outside, pairs});
  });
}

double Scores::find_largest_loss(size_t metric, Workers& workers) {
  const Metric& measured = problem_.metrics[metric];
  if (set_.rows() == 0) return 0;
  if (losses_.empty()) losses_ = Buffer<double>(stride_);
  if (measured.is_of_rows_alone()) {
    std::vector<double> largest(shards_.count());
    workers.run(shards_.count(), [&](int64_t shard, int) {
      largest[shard] = kernels_.row_losses(rows_of(shard), measured, losses_.data());
    });
    return std::ranges::max(largest);
  }
  if (measured.is_ordered()) {
    return ordered_.measure(measured, scores_.data(), stride_, losses_.span(), workers);
  }
  ranker_.measure(metric, scores_.data(), losses_.data(), workers);
  const int64_t values = set_.queries.count();
  std::ranges::fill(losses_.span().subspan(values), 0.0);
  return std::ranges::max(losses_.span().first(std::max<int64_t>(values, 1)));
}

int64_t Scores::add_losses(double factor, Workers& workers) const {
  std::vector<int64_t> quanta(shards_.count());
  workers.run(shards_.count(), [&](int64_t shard, int) {
    quanta[shard] = kernels_.add_losses(&losses_[shards_.begin(shard)],
                                        round_up(shards_.size(shard), kRowGroup), factor);
  });
  return std::reduce(quanta.begin(), quanta.end());
}

void Scores::read(std::span<double> scores) const {
  for (int output = 0; output < problem_.loss.outputs; ++output) {
    std::copy_n(&scores_[output * stride_], set_.rows(), scores.data() + output * set_.rows());
  }
}

void Scores::write(std::span<const double> scores) {
  for (int output = 0; output < problem_.loss.outputs; ++output) {
    std::copy_n(scores.data() + output * set_.rows(), set_.rows(), &scores_[output * stride_]);
  }
}

}  // namespace hornbeam::cpu
