#include "cuda/tree_passes.h"

#include <algorithm>

#include "cuda/launch_sizes.h"

namespace hornbeam::cuda {

void CardTree::choose_output(int32_t output) {
  Desk& desk = station_.desk;
  desk.control = {};
  desk.record = {};
  desk.plan.output = output;
  desk.plan.rows = static_cast<int32_t>(station_.problem().training_set().rows());
  desk.plan.first_derivative = int64_t{output} * desk.plan.rows;
  // Labelling the root gives its rows zero.
  desk.tree = {.plan = desk.plan, .job = 0, .first_label = 1};
  is_thinned_ = false;
}

void CardTree::count_gradients(std::span<int64_t, kGradientBuckets> rows, Workers& workers) {
  const DeviceScope scope(station_.ordinal);
  GradientCounts* counts = station_.wave.gradient_counts.data;
  station_.send_desk();
  station_.stream().zero(counts, 1);
  launch_count_gradients(station_.launcher(), false);
  std::ranges::copy(station_.ferry.read(counts, workers).rows, rows.begin());
}

void CardTree::thin_rows(const GradientSample& sample, float cutoff, Workers& /*workers*/) {
  const DeviceScope scope(station_.ordinal);
  station_.desk.round.gradient_sample = sample;
  station_.send_desk();
  station_.ferry.send(&station_.wave.gradient_counts.data->cutoff, &cutoff);
  launch_thin_rows(station_.launcher());
  is_thinned_ = true;
}

// The maxima are known by now. The kernel that counts the active rows also adds up their sizes,
// which stand unless another member's maxima are in a higher octave.
void CardTree::find_largest(GradientStats& stats, Workers& workers) {
  const DeviceScope scope(station_.ordinal);
  if (!is_thinned_) station_.send_desk();
  measure_sizes(is_thinned_ ? &station_.desk_on_card()->record
                            : station_.round_records + station_.desk.plan.output,
                workers);
  stats.largest_gradient = own_stats_.largest_gradient;
  stats.largest_hessian = own_stats_.largest_hessian;
  stats.active_rows = own_stats_.active_rows;
}

void CardTree::add_sizes(GradientStats& stats, Workers& workers) {
  if (size_factor(stats.largest_gradient) != size_factor(own_stats_.largest_gradient) ||
      size_factor(stats.largest_hessian) != size_factor(own_stats_.largest_hessian)) {
    const DeviceScope scope(station_.ordinal);
    station_.desk.record.stats = {stats.largest_gradient, stats.largest_hessian};
    station_.send_desk();
    measure_sizes(&station_.desk_on_card()->record, workers);
  }
  stats.gradient_size = own_stats_.gradient_size;
  stats.hessian_size = own_stats_.hessian_size;
  stats.gradient_squares = own_stats_.gradient_squares;
}

// This also writes the root's expansion.
void CardTree::measure_sizes(TreeRecord* record, Workers& workers) {
  station_.wave.expansions = {station_.room(expansions_, kMaxExpansions)};
  Wave wave = station_.wave;
  wave.batch.records = record;
  launch_choose_scales(station_.launcher(wave));
  own_stats_ = station_.ferry.read(&record->stats, workers);
}

Sums CardTree::make_narrow(const TreeScale& scale, GradientStats& stats, Workers& workers) {
  const DeviceScope scope(station_.ordinal);
  station_.desk.tree.scale = scale;
  station_.desk.record.stats = own_stats_;
  station_.send_desk();
  // In this order, because planting ends by choosing the cells from this member's rows alone.
  launch_label_roots(station_.launcher());
  launch_plant_roots(station_.launcher());
  const Desk found = station_.ferry.read(station_.desk_on_card(), workers);
  stats.coarse_rows = found.record.stats.coarse_rows;
  stats.narrow_hessian = found.record.stats.narrow_hessian;
  return found.roots[0].total;
}

Sums CardTree::make_wide(const TreeScale& scale, int count_bits, Workers& workers) {
  const DeviceScope scope(station_.ordinal);
  Tree& tree = station_.desk.tree;
  tree.scale = scale;
  tree.rules.wide = true;
  tree.rules.count_bits = count_bits;
  station_.send_desk();
  launch_label_roots(station_.launcher());
  return station_.ferry.read(&station_.desk_on_card()->roots[0].total, workers);
}

// The rows were listed as their cells were made.
void CardTree::plant(Workers& /*workers*/) {
  ranges_.assign(1, {.rows = static_cast<int32_t>(own_stats_.active_rows)});
}

BinTest CardTree::test_of(const GrownNode& node) const {
  if (node.categorical) return {kByCategory, 0};
  const FeatureCodes& codes = station_.problem().training_set().bins.features[node.feature];
  return make_bin_test(node.bin, node.missing_left, codes.missing_code());
}

void CardTree::split(std::span<const GrownNode> nodes, std::span<const int32_t> parents,
                     bool will_search, Workers& workers) {
  // Rows find their leaves afresh, so only a search needs their lists.
  if (!will_search || parents.empty()) return;
  const DeviceScope scope(station_.ordinal);
  Wave wave = station_.wave;
  Tree& tree = station_.desk.tree;
  station_.capacity.expansions = tree.expansions = static_cast<int32_t>(parents.size());
  wave.chunk_rows = chunk_rows(station_.capacity, station_.card(), station_.tuning);
  tree.chunks = 0;
  std::vector<Expansion> expansions(parents.size());
  std::vector<BranchDetail> details;
  for (int32_t i = 0; i < tree.expansions; ++i) {
    const GrownNode& node = nodes[parents[i]];
    const RowRange range = ranges_[parents[i]];
    expansions[i] = {.branch = static_cast<int32_t>(details.size()),
                     .child_depth = range.depth + 1,
                     .first_row = range.first_row,
                     .rows = range.rows,
                     .first_chunk = tree.chunks,
                     .feature = node.feature,
                     .test = test_of(node)};
    tree.chunks += static_cast<int32_t>(divide_up(range.rows, wave.chunk_rows));
    if (node.categorical) details.push_back({.left_codes = node.left_codes});
  }
  wave.expansions = {station_.send(expansions_, expansions)};
  wave.branch_details = {station_.send(split_details_, details)};
  station_.send_desk();
  launch_partition(station_.launcher(wave));
  ranges_.resize(nodes.size());
  station_.ferry.fetch(expansions_.data(), tree.expansions, [&](std::span<const Expansion> done) {
    for (size_t i = 0; i < 2 * done.size(); ++i) {
      const Child child = child_of(done[i / 2], static_cast<int>(i % 2));
      ranges_[nodes[parents[i / 2]].left + i % 2] = {child.first_row, child.rows,
                                                     done[i / 2].child_depth};
    }
  });
  station_.ferry.wait(workers);
}

void CardTree::build(const HistogramLayout& layout, std::span<const WantedHistogram> wanted,
                     Workers& workers) {
  const DeviceScope scope(station_.ordinal);
  histograms_.build(layout, wanted, ranges_, workers);
}

void CardTree::sum_leaves(GrownTree& tree, std::span<const int32_t> leaves, Workers& workers) {
  const DeviceScope scope(station_.ordinal);
  const int64_t count = std::ssize(tree.nodes);
  std::vector<Fork> forks;
  std::vector<GrownNode> nodes;
  for (const GrownNode& node : tree.nodes) {
    forks.push_back({node.feature, node.left, node.feature < 0 ? BinTest{} : test_of(node)});
    nodes.push_back({.left_codes = node.left_codes});
  }
  Wave& wave = station_.wave;
  wave.forks = {station_.send(forks_, forks)};
  wave.batch.log = station_.send(nodes_, nodes);
  wave.leaf_values = {station_.room(values_, count)};
  station_.capacity.demand.sizes.splits = count / 2;
  station_.desk.record.nodes = count;
  station_.send_desk();
  launch_sum_leaves(station_.launcher());
  station_.ferry.fetch(nodes_.data(), count, [&](std::span<const GrownNode> summed) {
    for (const int32_t leaf : leaves) {
      tree.nodes[leaf].rows = summed[leaf].rows;
      tree.nodes[leaf].sums = summed[leaf].sums;
    }
  });
  station_.ferry.wait(workers);
  leaves_.assign(leaves.begin(), leaves.end());
}

void CardTree::weigh_residuals(const GrownTree& tree, std::span<const uint64_t> keys, int shift,
                               std::span<int64_t> weights, Workers& workers) {
  const DeviceScope scope(station_.ordinal);
  if (shift + kKeyDigitBits == 32) {
    std::vector<int32_t> numbers(tree.nodes.size());
    for (int32_t i = 0; i < std::ssize(leaves_); ++i) numbers[leaves_[i]] = i;
    station_.send(leaf_numbers_, numbers);
  }
  const std::vector<uint32_t> known(keys.begin(), keys.end());
  const DigitOrder order{leaf_numbers_.data(), station_.send(keys_, known),
                         station_.room(digit_weights_, std::ssize(weights)),
                         static_cast<int32_t>(leaves_.size()), shift};
  station_.stream().zero(order.weights, std::ssize(weights));
  launch_weigh_residuals(station_.launcher(), order);
  station_.ferry.fetch(order.weights, std::ssize(weights), [&](std::span<const int64_t> found) {
    std::ranges::copy(found, weights.begin());
  });
  station_.ferry.wait(workers);
}

void CardTree::add_leaves(const GrownTree& tree, Workers& /*workers*/) {
  const DeviceScope scope(station_.ordinal);
  std::vector<double> values;
  values.reserve(tree.nodes.size());
  for (const GrownNode& node : tree.nodes) values.push_back(node.value);
  station_.send(values_, values);
  launch_add_leaves(station_.launcher());
  station_.losses_are_current = false;
}

}  // namespace hornbeam::cuda
