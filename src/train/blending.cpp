#include "train/blending.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "math/random.h"
#include "train/units.h"

namespace hornbeam {
namespace {

std::vector<int64_t> rounds_between(int64_t first, int64_t end) {
  std::vector<int64_t> rounds(end - first);
  std::iota(rounds.begin(), rounds.end(), first);
  return rounds;
}

bool drops_rounds(const Params& params) {
  return params.drop_rate > 0 || params.drops_at_least_one;
}

std::vector<int64_t> dropped_rounds(const Params& params, std::span<const double> weights) {
  const int64_t first = std::min<int64_t>(params.first_dropped_round, std::ssize(weights));
  weights = weights.subspan(first);
  const auto count = static_cast<uint32_t>(weights.size());
  const uint64_t key = random_key(params.random_state.value_or(0), Purpose::kDropout, count);
  const auto draw = [&](uint32_t index) { return random_bits(key, index) * 0x1p-32; };
  if (count == 0 || draw(count) < params.skip_drop) return {};

  const auto weight = [&](uint32_t round) { return params.drops_by_weight ? weights[round] : 1.0; };
  double total = 0;
  for (uint32_t round = 0; round < count; ++round) total += weight(round);
  const auto most = static_cast<size_t>(params.max_drop.value_or(count));
  const double expected = std::min(params.drop_rate * count, static_cast<double>(most));
  std::vector<int64_t> dropped;
  for (uint32_t round = 0; round < count && dropped.size() < most; ++round) {
    if (draw(round) * total < expected * weight(round)) dropped.push_back(first + round);
  }
  if (!dropped.empty() || !params.drops_at_least_one) return dropped;
  uint32_t round = 0;
  for (double left = draw(count + 1) * total; round + 1 < count; ++round) {
    left -= weight(round);
    if (left < 0) break;
  }
  return {first + round};
}

// With no intercepts.
Model rounds_of(const Model& model, std::span<const int64_t> rounds) {
  std::vector<int64_t> trees;
  for (const int64_t round : rounds) {
    for (int32_t output = 0; output < model.outputs(); ++output) {
      trees.push_back(round * model.outputs() + output);
    }
  }
  Model part = model.with_trees(trees);
  std::ranges::fill(part.intercepts, 0);
  return part;
}

void scale_rounds(Model& model, std::span<const int64_t> rounds, double factor) {
  if (factor == 1) return;
  for (const int64_t round : rounds) {
    const int64_t end = model.tree_starts[(round + 1) * model.outputs()];
    for (int64_t node = model.tree_starts[round * model.outputs()]; node < end; ++node) {
      model.nodes[node].value *= factor;
    }
  }
}

void add_share(std::span<double> sums, double factor, std::span<const double> whole,
               std::span<const double> rest) {
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += factor * (whole[i] - rest[i]);
}

}  // namespace

bool blends_rounds(const Params& params) {
  const std::string& scaling = params.drop_scaling;
  if (scaling != "count" && scaling != "rate" && scaling != "forest" && scaling != "trees") {
    refuse(R"(drop_scaling must be "count", "rate", "forest" or "trees"; got ")", scaling, '"');
  }
  const int ways = (drops_rounds(params) ? 1 : 0) + (params.averages_rounds ? 1 : 0) +
                   (params.rounds_per_forest > 1 ? 1 : 0);
  if (ways > 1) refuse("DART cannot be combined with a random forest");
  return ways == 1;
}

void rebase_forest(Model& model, std::span<const double> intercepts) {
  for (int64_t tree = 0; tree < model.trees(); ++tree) {
    const int64_t output = tree % model.outputs();
    const double share =
        (model.intercepts[output] - intercepts[output]) / static_cast<double>(model.rounds());
    for (int64_t node = model.tree_starts[tree]; node < model.tree_starts[tree + 1]; ++node) {
      model.nodes[node].value += share;
    }
  }
  std::ranges::copy(intercepts, model.intercepts.begin());
}

Blending::Blending(std::vector<Scores> scores, int64_t rounds)
    : scores_(std::move(scores)), weights_(rounds, 1), rest_(scores_) {}

void Blending::plan_round(const Model& model, const Params& params, const Predict& predict) {
  const int64_t round = model.rounds();
  const bool is_forest = params.rounds_per_forest > 1;
  left_out_ = is_forest ? rounds_between(round - round % params.rounds_per_forest, round)
              : params.averages_rounds ? rounds_between(0, round)
                                       : dropped_rounds(params, weights_);
  old_factor_ = new_weight_ = 1;
  if (!is_forest && !left_out_.empty()) {
    const int64_t each = params.drop_scaling == "trees" ? model.outputs() : 1;
    const double old_share =
        params.drop_scaling == "forest" ? 1 : static_cast<double>(each * std::ssize(left_out_));
    const double new_share =
        params.drop_scaling == "count" ? 1 : params.learning_rate.value_or(kPlainLearningRate);
    old_factor_ = old_share / (old_share + new_share);
    new_weight_ = 1 / (old_share + new_share);
  }
  // So it is for every round of a forest but the first.
  if (left_out_ == absent_) return;
  std::vector<Scores> rest = scores_;
  if (!left_out_.empty()) {
    const Model part = rounds_of(model, left_out_);
    for (size_t set = 0; set < rest.size(); ++set) {
      std::ranges::transform(rest[set], predict(part, set), rest[set].begin(), std::minus());
    }
  }
  rest_ = std::move(rest);
  absent_ = left_out_;
}

Blending::Scores Blending::starting_scores(size_t set) const {
  Scores start = rest_[set];
  if (set > 0) add_share(start, old_factor_, scores_[set], rest_[set]);
  return start;
}

void Blending::finish_round(Model& model, std::vector<Scores> after) {
  add_share(after[0], old_factor_, scores_[0], rest_[0]);
  scores_ = std::move(after);
  scale_rounds(model, left_out_, old_factor_);
  for (const int64_t round : left_out_) weights_[round] *= old_factor_;
  absent_.push_back(std::ssize(weights_));
  weights_.push_back(new_weight_);
}

}  // namespace hornbeam
