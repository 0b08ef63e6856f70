#include "cpu/leaves.h"

#include <algorithm>
#include <bit>

namespace hornbeam::cpu {
namespace {

constexpr int64_t kPassengerRows = 16384;
constexpr size_t kMostSums = 1024;

}  // namespace

Leaves::Leaves(const Kernels& kernels, const TrainingProblem& problem, const NodeRows& rows,
               RowCells& cells)
    : kernels_(kernels), problem_(problem), rows_(rows), cells_(cells) {}

void Leaves::add(const GrownTree& tree, std::span<double* const> scores, Workers& workers) {
  values_.clear();
  for (const TaggedNode& leaf : leaves_) values_.push_back(tree.nodes[leaf.node].value);
  const Shards& shards = rows_.shards();
  workers.run(shards.count(), [&](int64_t shard, int) {
    kernels_.add_by_tag(values_.data(), cells_.tags(shard), shards.size(shard),
                        scores[0] + shards.begin(shard));
  });
  for (size_t set = 1; set < scores.size(); ++set) {
    add_to_evaluation_set(tree, problem_.sets[set].bins, scores[set], workers);
  }
}

void Leaves::sum(GrownTree& tree, std::span<const int32_t> leaves, const GradientPair* pairs,
                 Workers& workers) {
  if (std::ssize(scratch_) < workers.size()) scratch_.resize(workers.size());
  leaves_.clear();
  tags_.resize(tree.nodes.size());
  for (LeafTag tag = 0; tag < leaves.size(); ++tag) {
    leaves_.push_back({leaves[tag], tag});
    tags_[leaves[tag]] = tag;
  }
  const Shards& shards = rows_.shards();
  const int copy_bits =
      std::min(3, static_cast<int>(std::bit_width(kMostSums / 2 / leaves_.size())));
  workers.run(shards.count(), [&](int64_t shard, int worker) {
    const int64_t begin = shards.begin(shard);
    const int64_t size = shards.size(shard);
    LeafTag* tags = cells_.tags(shard);
    rows_.shard(shard).tag(leaves_, false, tags);
    const bool all_active = rows_.shard(shard).count(0) == size;
    for (int64_t first = 0; !all_active && first < size; first += kPassengerRows) {
      Scratch& scratch = with_passengers(worker);
      scratch.passengers->start(problem_.training_set().bins, begin + first,
                                std::min(kPassengerRows, size - first));
      scratch.passengers->keep_rows(pairs, false);
      scratch.passengers->tag(route_passengers(tree, scratch), true, tags + first);
    }
    std::vector<Sums>& sums = scratch_[worker].sums;
    sums.resize(leaves_.size() << copy_bits);
    kernels_.sum_by_tag(pairs + begin, tags, round_up(size, kRowGroup), tree.scale, copy_bits,
                        sums.data());
  });
  for (Scratch& scratch : scratch_) {
    for (size_t i = 0; i < scratch.sums.size(); ++i) {
      Sums& leaf = tree.nodes[leaves[i >> copy_bits]].sums;
      leaf = leaf + scratch.sums[i];
    }
    scratch.sums.clear();
  }
  for (const int32_t leaf : leaves) tree.nodes[leaf].rows = rows_.count(leaf);
}

void Leaves::add_to_evaluation_set(const GrownTree& tree, const BinnedMatrix& bins, double* scores,
                                   Workers& workers) {
  const Shards shards(bins.rows, workers.size());
  workers.run(shards.count(), [&](int64_t shard, int worker) {
    Scratch& scratch = with_passengers(worker);
    for (int64_t first = shards.begin(shard); first < shards.end(shard); first += kPassengerRows) {
      const int64_t size = std::min(kPassengerRows, shards.end(shard) - first);
      scratch.passengers->start(bins, first, size);
      scratch.passengers->tag(route_passengers(tree, scratch), false, scratch.tags.data());
      kernels_.add_by_tag(values_.data(), scratch.tags.data(), size, scores + first);
    }
  });
}

Leaves::Scratch& Leaves::with_passengers(int worker) {
  Scratch& scratch = scratch_[worker];
  if (!scratch.passengers) {
    scratch.tags = Buffer<LeafTag>(kPassengerRows);
    scratch.passengers.emplace(kernels_, kPassengerRows);
  }
  return scratch;
}

// Visits only the nodes that these rows reach, however large the tree.
std::vector<TaggedNode> Leaves::route_passengers(const GrownTree& tree, Scratch& scratch) const {
  std::vector<TaggedNode> reached;
  ShardRows& rows = *scratch.passengers;
  scratch.stops.assign(1, {});
  for (int32_t places = 1; !scratch.stops.empty();) {
    const Stop stop = scratch.stops.back();
    scratch.stops.pop_back();
    if (rows.count(stop.place) == 0) continue;
    const GrownNode& node = tree.nodes[stop.node];
    if (node.feature < 0) {
      reached.push_back({stop.place, tags_[stop.node]});
      continue;
    }
    const bool into_leaves =
        tree.nodes[node.left].feature < 0 && tree.nodes[node.left + 1].feature < 0;
    rows.split(stop.place, places, node, into_leaves);
    scratch.stops.insert(scratch.stops.end(), {{node.left + 1, places + 1}, {node.left, places}});
    places += 2;
  }
  return reached;
}

}  // namespace hornbeam::cpu
