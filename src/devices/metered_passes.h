#pragma once

#include <functional>
#include <vector>

#include "backend/passes.h"
#include "devices/machine.h"

namespace hornbeam {

// Passes that a device was asked for, and what it found. The steps own copies of their arguments,
// so another device can take them at any time, and with no cluster.
struct Journal {
  std::vector<std::function<void(RowPasses&, Workers&)>> steps;
  uint64_t digest = 0;
};

// Hands each pass to a device, which may change between rounds, and times it.
class MeteredPasses final : public RowPasses, private TreePasses {
 public:
  explicit MeteredPasses(Machine& machine) : machine_(machine) {}

  // It also writes in the journal, if there is one.
  void use(RowPasses& device, Journal* journal) {
    device_ = &device;
    journal_ = journal;
  }
  double seconds() const { return seconds_; }

  void derive(const RoundPlan& plan, Workers& workers) override;
  TreePasses& tree() override { return *this; }
  double find_largest_loss(size_t set, size_t metric, Workers& workers) override;
  int64_t add_losses(size_t set, double factor, Workers& workers) override;
  void read_scores(size_t set, std::span<double> scores) override;
  void write_scores(size_t set, std::span<const double> scores) override;

 private:
  void choose_output(int32_t output) override;
  void count_gradients(std::span<int64_t, kGradientBuckets> rows, Workers& workers) override;
  void thin_rows(const GradientSample& sample, float cutoff, Workers& workers) override;
  void find_largest(GradientStats& stats, Workers& workers) override;
  void add_sizes(GradientStats& stats, Workers& workers) override;
  Sums make_narrow(const TreeScale& scale, GradientStats& stats, Workers& workers) override;
  Sums make_wide(const TreeScale& scale, int count_bits, Workers& workers) override;
  void plant(Workers& workers) override;
  void split(std::span<const GrownNode> nodes, std::span<const int32_t> parents, bool will_search,
             Workers& workers) override;
  int64_t count(int32_t node) const override;
  void build(const HistogramLayout& layout, std::span<const WantedHistogram> wanted,
             Workers& workers) override;
  void sum_leaves(GrownTree& tree, std::span<const int32_t> leaves, Workers& workers) override;
  void weigh_residuals(const GrownTree& tree, std::span<const uint64_t> keys, int shift,
                       std::span<int64_t> weights, Workers& workers) override;
  void add_leaves(const GrownTree& tree, Workers& workers) override;

  template <class Pass, class... Arguments>
  auto run(Pass pass, Arguments&&... arguments) const;
  template <class T>
  void digest(std::span<T> results) const;

  Machine& machine_;
  RowPasses* device_ = nullptr;
  Journal* journal_ = nullptr;
  int64_t cell_words_ = 1;
  mutable double seconds_ = 0;
};

}  // namespace hornbeam
