#include "cpu/grower.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace hornbeam::cpu {
namespace {

// Below this, building both children costs less than storing a histogram and reading it back.
constexpr int64_t kRowsWorthKeeping = 128;
// Best-first growth searches ahead of its order until a batch has this many rows for each thread.
constexpr int64_t kBatchRowsPerThread = 32768;

struct Leaf {
  float gain = 0;
  int32_t birth = 0;
  int32_t node = 0;

  bool operator<(const Leaf& other) const {
    return splits_sooner(other.gain, other.birth, gain, birth);
  }
};

}  // namespace

std::vector<GrownNode> Grower::grow(const TreeSearch& tree, const Sums& total,
                                    const TreeSettings& settings, PhaseTimes& times,
                                    Workers& workers) {
  const Stopwatch watch;
  is_alone_ = workers.cluster().is_alone();
  settings_ = settings;
  tree_ = tree;
  search_seconds_ = 0;
  nodes_.assign(1, {});
  candidates_.assign(1, {});
  candidates_[0].rows = rows_.count(0);
  candidates_[0].total = total;
  requests_.clear();
  if (is_searchable(candidates_[0])) request(0);
  search(workers);
  if (settings.is_best_first()) {
    grow_best_first(workers);
  } else {
    grow_depth_wise(workers);
  }
  times[Phase::kPartition] += watch.seconds() - search_seconds_;
  times[Phase::kHistograms] += search_seconds_ * finder_.histogram_share();
  times[Phase::kSplits] += search_seconds_ * (1 - finder_.histogram_share());
  return nodes_;
}

void Grower::grow_depth_wise(Workers& workers) {
  std::vector<int32_t> parents;
  int64_t splits_left = settings_.max_leaves - 1;
  for (size_t next = 0; next < nodes_.size();) {
    parents.clear();
    for (; next < nodes_.size(); ++next) {
      if (candidates_[next].split.gain > 0 && splits_left-- > 0) {
        parents.push_back(static_cast<int32_t>(next));
      }
    }
    if (!parents.empty()) expand(parents, splits_left > 0, workers);
  }
}

void Grower::grow_best_first(Workers& workers) {
  std::priority_queue<Leaf> waiting;
  std::priority_queue<Leaf> expanded;  // Their children exist, but the order has not reached them.
  int32_t births = 0;
  const auto add_leaf = [&](int32_t node) {
    const Leaf leaf{candidates_[node].split.gain, births++, node};
    if (leaf.gain > 0) waiting.push(leaf);
  };
  add_leaf(0);
  // A cluster's batch is worth any number of rows, because each is an exchange.
  const auto wants_more = [&](int64_t rows) {
    return !is_alone_ || rows < kBatchRowsPerThread * workers.size();
  };
  std::vector<int32_t> batch;
  for (int32_t splits_left = settings_.max_leaves - 1;
       splits_left > 0 && !(waiting.empty() && expanded.empty()); --splits_left) {
    if (expanded.empty() || (!waiting.empty() && expanded.top() < waiting.top())) {
      batch.clear();
      int64_t rows = 0;
      // Few of the leaves this near the front are overtaken before the splits run out.
      do {
        batch.push_back(waiting.top().node);
        expanded.push(waiting.top());
        waiting.pop();
        rows += candidates_[batch.back()].rows;
      } while (!waiting.empty() && std::ssize(expanded) < splits_left / 3 && wants_more(rows));
      expand(batch, splits_left > 1, workers);
    }
    const int32_t left = nodes_[expanded.top().node].left;
    expanded.pop();
    add_leaf(left);
    add_leaf(left + 1);
  }
  for (; !expanded.empty(); expanded.pop()) nodes_[expanded.top().node] = {};
}

void Grower::expand(std::span<const int32_t> parents, bool search_children, Workers& workers) {
  for (const int32_t parent : parents) {
    const auto left = static_cast<int32_t>(nodes_.size());
    nodes_.resize(left + 2);
    candidates_.resize(left + 2);
    const Candidate& node = candidates_[parent];
    nodes_[parent] = node.split;
    nodes_[parent].left = left;
    for (const int side : {0, 1}) {
      candidates_[left + side].limits =
          child_limits(node.limits, side, node.split.feature, node.left, node.total, tree_.rules,
                       tree_.constraints);
    }
    // Until they are counted.
    candidates_[left].rows = candidates_[left + 1].rows = node.rows;
    candidates_[left].total = node.left;
    candidates_[left + 1].total = node.total - node.left;
  }
  search_children &= std::ranges::any_of(parents, [&](int32_t parent) {
    return candidates_[parent].limits.depth + 1 < settings_.max_depth;
  });
  rows_.split(nodes_, parents, search_children, workers);
  if (!search_children) return;
  requests_.clear();
  for (const int32_t parent : parents) request_children(parent);
  search(workers);
}

void Grower::request_children(int32_t parent) {
  int32_t small = nodes_[parent].left;
  int32_t large = small + 1;
  Histogram* histogram = std::exchange(candidates_[parent].histogram, nullptr);
  if (is_searchable(candidates_[small]) || is_searchable(candidates_[large])) {
    candidates_[small].rows = rows_.count(small);
    candidates_[large].rows = candidates_[parent].rows - candidates_[small].rows;
    const auto size = [&](int32_t node) {
      return is_alone_ ? candidates_[node].rows : candidates_[node].total.hessian;
    };
    if (size(small) > size(large)) std::swap(small, large);
  }
  if (histogram != nullptr && is_searchable(candidates_[large])) {
    SearchRequest& pair = request(small);
    pair.parent = histogram;
    pair.sibling = {true, candidates_[large].total, candidates_[large].limits,
                    candidates_[large].rows};
    return;
  }
  finder_.give_back(histogram);
  for (const int32_t child : {large, small}) {
    if (is_searchable(candidates_[child])) request(child);
  }
}

SearchRequest& Grower::request(int32_t node) {
  const Candidate& candidate = candidates_[node];
  SearchRequest& added = requests_.emplace_back();
  added.node = node;
  added.rows = candidate.rows;
  added.own = {is_searchable(candidate), candidate.total, candidate.limits, candidate.rows};
  if (is_worth_keeping(candidate)) added.histogram = finder_.take_histogram();
  return added;
}

void Grower::search(Workers& workers) {
  if (requests_.empty()) return;
  const Stopwatch watch;
  finder_.find_splits(tree_, requests_, workers);
  for (const SearchRequest& done : requests_) {
    accept(done.node, done.own_best, done.histogram);
    if (done.sibling.wanted) accept(sibling_of(done.node), done.sibling_best, done.parent);
  }
  search_seconds_ += watch.seconds();
}

void Grower::accept(int32_t node, const Finding& found, Histogram* histogram) {
  Candidate& candidate = candidates_[node];
  const Split& best = found.split;
  GrownNode& split = candidate.split;
  candidate.left = best.left;
  if (tree_.columns.retires) candidate.limits.retired = ~found.useful_columns;
  split.feature = best.feature;
  split.bin = best.bin;
  const FeatureRule rule =
      best.feature < 0 ? FeatureRule{} : tree_.constraints.features[best.feature];
  split.missing_left = missing_goes_left(best, candidate.total, rule.missing_as);
  split.categorical = rule.categorical != 0;
  split.left_codes = found.left_codes;
  split.gain = accepted_gain(best, node_terms(candidate.total, candidate.limits.steps, tree_.rules),
                             tree_.rules);
  if (candidate.split.gain > 0 && is_worth_keeping(candidate)) {
    candidate.histogram = histogram;
  } else {
    finder_.give_back(histogram);
  }
}

bool Grower::is_searchable(const Candidate& node) const {
  return node.rows / 2 >= settings_.min_estimated_rows &&
         may_split(node.limits.depth, node.total, tree_.rules, settings_);
}

bool Grower::is_worth_keeping(const Candidate& node) const {
  return (node.rows >= kRowsWorthKeeping || !is_alone_) &&
         node.limits.depth + 1 < settings_.max_depth;
}

}  // namespace hornbeam::cpu
