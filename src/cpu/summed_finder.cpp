#include "cpu/summed_finder.h"

#include "base/clock.h"
#include "base/selection.h"
#include "math/leaf_quantile.h"

namespace hornbeam::cpu {
namespace {

constexpr int64_t kWordsPerPart = 4096;
constexpr int64_t kWordsWorthSharing = 4 * kWordsPerPart;
// A level whose histograms need more than this share of the budget takes several exchanges.
constexpr int64_t kBudgetsPerMessage = 4;

}  // namespace

SummedFinder::SummedFinder(const TrainingProblem& problem, TreePasses& rows,
                           int64_t histogram_budget)
    : kernels_(kernels_for(chosen_instruction_set())),
      problem_(problem),
      rows_(rows),
      histogram_budget_(histogram_budget),
      pool_(histogram_budget, 0) {}

void SummedFinder::start_tree(std::span<const int32_t> features, bool wide) {
  const int64_t cell_words = wide ? 2 : 1;
  features_ = features;
  first_cells_.assign(1, 0);
  parts_.clear();
  for (const int32_t feature : features) {
    const int32_t bins = problem_.training_set().bins.features[feature].value_bins;
    const int64_t first = first_cells_.back();
    if (parts_.empty() || parts_.back().words >= kWordsPerPart)
      parts_.push_back({first * cell_words});
    Part& part = parts_.back();
    part.features.push_back({feature, bins, static_cast<int32_t>(part.words / cell_words)});
    part.words += round_up(bins, kCellGroup) * cell_words;
    first_cells_.push_back(first + round_up(bins, kCellGroup));
  }
  words_ = first_cells_.back() * cell_words;
  pool_.reset(2 * words_);
}

template <class Visit>
void SummedFinder::for_each_part(size_t requests, Workers& workers, Visit visit) {
  const auto count = static_cast<int64_t>(requests);
  workers.run_if(count * words_ >= kWordsWorthSharing, count * std::ssize(parts_),
                 [&](int64_t task, int worker) {
                   const int64_t index = task / std::ssize(parts_);
                   const Part& part = parts_[task % parts_.size()];
                   visit(index, part, &message_[index * words_ + part.first_word], worker);
                 });
}

void SummedFinder::find_splits(const TreeSearch& tree, std::span<SearchRequest> requests,
                               Workers& workers) {
  if (words_ == 0) return;
  const int64_t bytes = words_ * static_cast<int64_t>(sizeof(int64_t));
  const size_t most = std::max<int64_t>(histogram_budget_ / kBudgetsPerMessage / bytes, 1);
  for (size_t first = 0; first < requests.size(); first += most) {
    const auto some = requests.subspan(first, std::min(most, requests.size() - first));
    const int64_t size = std::ssize(some) * words_;
    if (message_.size() < size) message_ = Buffer<int64_t>(size);
    Stopwatch watch;
    build(some, workers);
    workers.cluster().sum(message_.span().first(size));
    summing_ += watch.lap();
    scan(tree, some, workers);
    scanning_ += watch.lap();
  }
}

// Leaves this member's histogram of each request's node in the message.
void SummedFinder::build(std::span<const SearchRequest> requests, Workers& workers) {
  std::vector<WantedHistogram> wanted;
  for (const SearchRequest& request : requests) {
    const bool builds_sibling = request.parent != nullptr && request.sibling.rows < request.rows;
    wanted.push_back({builds_sibling ? sibling_of(request.node) : request.node,
                      &message_[std::ssize(wanted) * words_]});
  }
  rows_.build({features_, first_cells_}, wanted, workers);
  for_each_part(requests.size(), workers, [&](int64_t index, const Part& part, int64_t* own, int) {
    const SearchRequest& request = requests[index];
    const int64_t half = words_ + part.first_word;
    if (request.parent != nullptr) {
      int64_t* rest = &request.parent->dense[half];
      std::transform(rest, rest + part.words, own, rest, std::minus());
      if (wanted[index].node != request.node) std::swap_ranges(own, own + part.words, rest);
    }
    if (request.histogram != nullptr) std::copy_n(own, part.words, &request.histogram->dense[half]);
  });
}

void SummedFinder::scan(const TreeSearch& tree, std::span<SearchRequest> requests,
                        Workers& workers) {
  std::vector<std::vector<Finding>> findings(workers.size());  // Two for each request.
  for_each_part(
      requests.size(), workers,
      [&](int64_t index, const Part& part, const int64_t* summed, int worker) {
        const SearchRequest& request = requests[index];
        const auto kept = [&](Histogram* histogram) {
          return histogram == nullptr ? nullptr : &histogram->dense[part.first_word];
        };
        if (request.histogram != nullptr) std::copy_n(summed, part.words, kept(request.histogram));
        findings[worker].resize(2 * requests.size());
        Finding* best = &findings[worker][2 * index];
        kernels_.search({tree, part.features.data(), static_cast<int32_t>(part.features.size()),
                         summed, kept(request.parent), &request.own, &request.sibling, best,
                         best + 1});
      });
  for (const std::vector<Finding>& own : findings) consider(own, requests);
}

void SummedFinder::find_quantiles(const GrownTree& tree, std::span<const int32_t> leaves,
                                  int output, const TreeSettings& settings, std::span<double> steps,
                                  Workers& workers) {
  std::vector<QuantileGoal> goals;
  for (const int32_t leaf : leaves) {
    goals.push_back(
        quantile_goal(tree.nodes[leaf].sums.hessian, problem_.loss, output, tree.scale, settings));
  }
  const auto goal = [&](size_t leaf, uint64_t key) {
    return goals[leaf].at(static_cast<uint32_t>(key));
  };
  const auto weigh = [&](std::span<const uint64_t> keys, int shift, std::span<int64_t> weights) {
    rows_.weigh_residuals(tree, keys, shift, weights, workers);
  };
  std::ranges::transform(select_keys(leaves.size(), 32, workers.cluster(), goal, weigh),
                         steps.begin(),
                         [](uint64_t key) { return residual_of(static_cast<uint32_t>(key)); });
}

}  // namespace hornbeam::cpu
