#include "cpu/scores.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace hornbeam::cpu {
namespace {

void add_value(std::span<const uint32_t> rows, double value, double* scores) {
#pragma GCC unroll 4
  for (const uint32_t row : rows) scores[row] += value;
}

std::vector<int32_t> leaves_of(const GrownTree& tree) {
  std::vector<int32_t> leaves;
  for (std::vector<int32_t> stack{0}; !stack.empty();) {
    const int32_t index = stack.back();
    stack.pop_back();
    const GrownNode& node = tree.nodes[index];
    if (node.feature < 0) {
      leaves.push_back(index);
    } else {
      stack.insert(stack.end(), {node.left + 1, node.left});
    }
  }
  return leaves;
}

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
                  round_up(shards_.size(shard), kGroup), problem.intercepts[output]);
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
      std::fill_n(end, round_up(size, kGroup) - size, GradientPair{});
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
    quanta[shard] =
        kernels_.add_losses(&losses_[shards_.begin(shard)], round_up(shards_.size(shard), kGroup),
                            loss_factor(sum.largest, set_.rows()));
  });
  sum.quanta = std::reduce(quanta.begin(), quanta.end());
  return sum;
}

std::vector<double> Scores::settle_tree(GrownTree& tree, NodeRows& rows, const GradientPair* pairs,
                                        const TreeSettings& settings, int output,
                                        Workers& workers) {
  const std::vector<int32_t> leaves = leaves_of(tree);
  const int64_t shards = rows.shards().count();
  std::vector<Sums> sums(leaves.size() * workers.size());
  workers.run(shards, [&](int64_t shard, int worker) {
    Sums* own = &sums[worker * leaves.size()];
    for (size_t i = 0; i < leaves.size(); ++i) {
      const auto members = rows.rows(leaves[i], shard);
      if (members.empty()) continue;
      own[i] = own[i] + kernels_.sum_leaf(members.data(), std::ssize(members), pairs, tree.scale);
    }
  });

  std::vector<double> values(tree.nodes.size());
  for (size_t i = 0; i < leaves.size(); ++i) {
    GrownNode& leaf = tree.nodes[leaves[i]];
    for (size_t part = i; part < sums.size(); part += leaves.size()) {
      leaf.sums = leaf.sums + sums[part];
    }
    leaf.rows = rows.count(leaves[i]);
    values[leaves[i]] = leaf_value(leaf.sums, tree.scale, settings);
  }

  double* scores = &scores_[output * stride_];
  workers.run(shards, [&](int64_t shard, int worker) {
    for (const int32_t leaf : leaves) add_value(rows.rows(leaf, shard), values[leaf], scores);
    route(tree, values, rows.inactive_rows(shard), rows.spare(worker), scores);
  });
  return values;
}

void Scores::add_tree(const GrownTree& tree, std::span<const double> values, int output,
                      Workers& workers) {
  constexpr int64_t kTile = 8192;
  const Shards shards(set_.rows(), workers.size());
  workers.run(shards.count(), [&](int64_t shard, int) {
    std::array<uint32_t, kTile> rows;
    std::array<uint32_t, kTile> spare;
    for (int64_t first = shards.begin(shard); first < shards.end(shard); first += kTile) {
      const int64_t count = std::min(kTile, shards.end(shard) - first);
      kernels_.number_rows(static_cast<uint32_t>(first), count, rows.data());
      route(tree, values, std::span(rows).first(count), spare.data(), &scores_[output * stride_]);
    }
  });
}

void Scores::route(const GrownTree& tree, std::span<const double> values, std::span<uint32_t> rows,
                   uint32_t* spare, double* scores) const {
  if (rows.empty()) return;
  std::vector<std::pair<int32_t, std::span<uint32_t>>> stack{{0, rows}};
  while (!stack.empty()) {
    const auto [index, members] = stack.back();
    stack.pop_back();
    const GrownNode& node = tree.nodes[index];
    if (node.feature < 0) {
      add_value(members, values[index], scores);
    } else if (!members.empty()) {
      const int64_t left = partition_rows(kernels_, set_.bins, node, members, spare);
      stack.emplace_back(node.left + 1, members.subspan(left));
      stack.emplace_back(node.left, members.first(left));
    }
  }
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
