#include "devices/metered_passes.h"

#include <array>
#include <cstring>
#include <memory>
#include <type_traits>

#include "math/random.h"

namespace hornbeam {
namespace {

// A step's own copy of an argument, which turns back into one.
template <class T>
T kept(const T& value) {
  return value;
}

template <class T>
std::vector<std::remove_const_t<T>> kept(std::span<T> values) {
  return {values.begin(), values.end()};
}

template <class T>
std::array<T, kGradientBuckets> kept(std::span<T, kGradientBuckets> /*zeros*/) {
  return {};
}

struct KeptPlan {
  RoundPlan plan;
  std::vector<GradientPair> outside_gradients;

  operator const RoundPlan&() {  // NOLINT(google-explicit-constructor)
    plan.outside_gradients = outside_gradients;
    return plan;
  }
};

KeptPlan kept(const RoundPlan& plan) { return {plan, kept(plan.outside_gradients)}; }

struct ThreadsAtHand {};

ThreadsAtHand kept(const Workers& /*workers*/) { return {}; }

template <class T>
T& revived(T& value, Workers& /*workers*/) {
  return value;
}

Workers& revived(ThreadsAtHand /*mark*/, Workers& workers) { return workers; }

template <class Pass, class... Arguments>
auto call(RowPasses& device, Pass pass, Arguments&... arguments) {
  if constexpr (std::is_invocable_v<Pass, TreePasses&, Arguments&...>) {
    return std::invoke(pass, device.tree(), arguments...);
  } else {
    return std::invoke(pass, device, arguments...);
  }
}

class Lap {
 public:
  Lap(Machine& machine, double& seconds) : machine_(machine), seconds_(seconds) {}
  ~Lap() { seconds_ += machine_.seconds() - began_; }
  Lap(const Lap&) = delete;
  Lap& operator=(const Lap&) = delete;

 private:
  Machine& machine_;
  double& seconds_;
  double began_ = machine_.seconds();
};

}  // namespace

template <class T>
void MeteredPasses::digest(std::span<T> results) const {
  static_assert(sizeof(T) % sizeof(uint64_t) == 0);
  if (journal_ == nullptr) return;
  const std::span<const std::byte> bytes = std::as_bytes(results);
  for (size_t offset = 0; offset < bytes.size(); offset += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    journal_->digest = scramble(journal_->digest + word);
  }
}

// Digests what the pass returns. What it writes to its arguments is for the caller to digest.
template <class Pass, class... Arguments>
auto MeteredPasses::run(Pass pass, Arguments&&... arguments) const {
  if (journal_ != nullptr) {
    journal_->steps.emplace_back(
        [pass, ... own = kept(arguments)](RowPasses& device, Workers& workers) mutable {
          call(device, pass, revived(own, workers)...);
        });
  }
  const Lap lap(machine_, seconds_);
  if constexpr (std::is_void_v<decltype(call(*device_, pass, arguments...))>) {
    call(*device_, pass, arguments...);
  } else {
    const auto result = call(*device_, pass, arguments...);
    digest(std::span(&result, 1));
    return result;
  }
}

void MeteredPasses::derive(const RoundPlan& plan, Workers& workers) {
  run(&RowPasses::derive, plan, workers);
}

double MeteredPasses::find_largest_loss(size_t set, size_t metric, Workers& workers) {
  return run(&RowPasses::find_largest_loss, set, metric, workers);
}

int64_t MeteredPasses::add_losses(size_t set, double factor, Workers& workers) {
  return run(&RowPasses::add_losses, set, factor, workers);
}

void MeteredPasses::read_scores(size_t set, std::span<double> scores) {
  run(&RowPasses::read_scores, set, scores);
  digest(scores);
}

void MeteredPasses::write_scores(size_t set, std::span<const double> scores) {
  run(&RowPasses::write_scores, set, scores);
}

void MeteredPasses::choose_output(int32_t output) {
  cell_words_ = 1;
  run(&TreePasses::choose_output, output);
}

void MeteredPasses::count_gradients(std::span<int64_t, kGradientBuckets> rows, Workers& workers) {
  run(&TreePasses::count_gradients, rows, workers);
  digest(std::span<int64_t>(rows));
}

void MeteredPasses::thin_rows(const GradientSample& sample, float cutoff, Workers& workers) {
  run(&TreePasses::thin_rows, sample, cutoff, workers);
}

void MeteredPasses::find_largest(GradientStats& stats, Workers& workers) {
  run(&TreePasses::find_largest, stats, workers);
  digest(std::span(&stats, 1));
}

void MeteredPasses::add_sizes(GradientStats& stats, Workers& workers) {
  run(&TreePasses::add_sizes, stats, workers);
  digest(std::span(&stats, 1));
}

Sums MeteredPasses::make_narrow(const TreeScale& scale, GradientStats& stats, Workers& workers) {
  const Sums total = run(&TreePasses::make_narrow, scale, stats, workers);
  digest(std::span(&stats, 1));
  return total;
}

Sums MeteredPasses::make_wide(const TreeScale& scale, int count_bits, Workers& workers) {
  cell_words_ = 2;
  return run(&TreePasses::make_wide, scale, count_bits, workers);
}

void MeteredPasses::plant(Workers& workers) { run(&TreePasses::plant, workers); }

void MeteredPasses::split(std::span<const GrownNode> nodes, std::span<const int32_t> parents,
                          bool will_search, Workers& workers) {
  run(&TreePasses::split, nodes, parents, will_search, workers);
}

int64_t MeteredPasses::count(int32_t node) const { return run(&TreePasses::count, node); }

// Its step keeps no histograms, which may be large.
void MeteredPasses::build(const HistogramLayout& layout, std::span<const WantedHistogram> wanted,
                          Workers& workers) {
  const auto words = static_cast<size_t>(layout.first_cells.back() * cell_words_);
  if (journal_ != nullptr) {
    journal_->steps.emplace_back([words, features = kept(layout.features),
                                  first_cells = kept(layout.first_cells),
                                  own = kept(wanted)](RowPasses& device, Workers& team) mutable {
      std::vector<int64_t> room(own.size() * words);
      for (size_t i = 0; i < own.size(); ++i) own[i].words = room.data() + i * words;
      device.tree().build({features, first_cells}, own, team);
    });
  }
  {
    const Lap lap(machine_, seconds_);
    device_->tree().build(layout, wanted, workers);
  }
  for (const WantedHistogram& one : wanted) digest(std::span(one.words, words));
}

void MeteredPasses::sum_leaves(GrownTree& tree, std::span<const int32_t> leaves, Workers& workers) {
  run(&TreePasses::sum_leaves, tree, leaves, workers);
  for (const int32_t leaf : leaves) {
    digest(std::span(&tree.nodes[leaf].rows, 1));
    digest(std::span(&tree.nodes[leaf].sums, 1));
  }
}

void MeteredPasses::weigh_residuals(const GrownTree& tree, std::span<const uint64_t> keys,
                                    int shift, std::span<int64_t> weights, Workers& workers) {
  run(&TreePasses::weigh_residuals, tree, keys, shift, weights, workers);
  digest(weights);
}

void MeteredPasses::add_leaves(const GrownTree& tree, Workers& workers) {
  run(&TreePasses::add_leaves, tree, workers);
}

}  // namespace hornbeam
