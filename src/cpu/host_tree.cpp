#include "cpu/host_tree.h"

#include "cpu/gradient_sample.h"

namespace hornbeam::cpu {

HostTree::HostTree(HostRows& shared, int threads, int64_t histogram_budget)
    : shared_(shared),
      set_(shared.problem().training_set()),
      cells_(shared.kernels(), Shards(set_.rows(), threads), set_.bins.padded_rows),
      rows_(shared.kernels(), set_.bins, Shards(set_.rows(), threads)),
      search_(shared.kernels(), shared.layout().panels(), cells_, rows_, meter_),
      sparse_search_(shared.kernels(), set_.bins, shared.layout().strips(), cells_, rows_, meter_),
      pool_(histogram_budget, shared.layout().strips().size()),
      leaves_(shared.kernels(), shared.problem(), rows_, cells_) {}

void HostTree::count_gradients(std::span<int64_t, kGradientBuckets> rows, Workers& workers) {
  count_by_gradient(shared_.kernels(), rows_.shards(), pairs(), rows, workers);
}

void HostTree::thin_rows(const GradientSample& sample, float cutoff, Workers& workers) {
  const Shards& shards = rows_.shards();
  workers.run(shards.count(), [&](int64_t shard, int) {
    shared_.kernels().thin_rows(pairs(),
                                {listed_numbers(set_), shards.begin(shard), shards.end(shard)},
                                sample.key_of(output_), cutoff, sample.share);
  });
}

void HostTree::plant(Workers& workers) {
  rows_.start(pairs(), cells_.are_all_active(), workers);
  meter_.start_tree();
  sparse_search_.start_tree();
}

void HostTree::start_tree(std::span<const int32_t> features, bool /*wide*/) {
  search_.start_tree(features);
  pool_.reset(search_.histogram_words());
}

void HostTree::run(const TreeSearch& tree, const HistogramLayout* layout,
                   std::span<SearchRequest> requests, Workers& workers) {
  built_nodes_.clear();
  for (const SearchRequest& request : requests) built_nodes_.push_back(request.node);
  rows_.list(built_nodes_, workers);
  search_.run(tree, layout, requests, workers);
  sparse_search_.run(tree, layout, requests, workers);
}

void HostTree::build(const HistogramLayout& layout, std::span<const WantedHistogram> wanted,
                     Workers& workers) {
  search_.start_tree(layout.features);
  std::vector<SearchRequest> requests;
  for (const auto& [node, words] : wanted) {
    if (const int64_t rows = count(node); rows > 0) {
      requests.push_back({.node = node, .rows = rows, .laid_out = words});
    } else {
      std::fill_n(words, layout.first_cells.back() * (cells_.is_wide() ? 2 : 1), 0);
    }
  }
  run({}, &layout, requests, workers);
}

void HostTree::sum_leaves(GrownTree& tree, std::span<const int32_t> leaves, Workers& workers) {
  leaves_.sum(tree, leaves, pairs(), workers);
  const Loss& loss = shared_.problem().loss;
  if (!loss.has_quantile_leaves()) return;
  const double* targets = set_.targets.data() + loss.target_column(output_) * set_.rows();
  quantiles_.gather(loss, leaves, rows_, cells_, pairs(), targets, shared_.scores_of(0, output_),
                    tree.scale, workers);
}

void HostTree::weigh_residuals(const GrownTree& /*tree*/, std::span<const uint64_t> keys, int shift,
                               std::span<int64_t> weights, Workers& workers) {
  workers.run(std::ssize(keys), [&](int64_t leaf, int) {
    quantiles_.weigh(static_cast<LeafTag>(leaf), keys[leaf], shift, &weights[leaf * kKeyDigits]);
  });
}

void HostTree::find_quantiles(const GrownTree& tree, std::span<const int32_t> leaves, int output,
                              const TreeSettings& settings, std::span<double> steps,
                              Workers& workers) {
  const Loss& loss = shared_.problem().loss;
  workers.run(std::ssize(leaves), [&](int64_t index, int) {
    const GrownNode& leaf = tree.nodes[leaves[index]];
    if (leaf.rows == 0) return;
    const auto tag = static_cast<LeafTag>(index);
    steps[index] = loss.interpolates
                       ? quantiles_.interpolated_step(tag, loss, output, tree.scale)
                       : quantiles_.step(tag, quantile_goal(leaf.sums.hessian, loss, output,
                                                            tree.scale, settings));
  });
}

void HostTree::add_leaves(const GrownTree& tree, Workers& workers) {
  std::vector<double*> scores;
  for (size_t set = 0; set < shared_.problem().sets.size(); ++set) {
    scores.push_back(shared_.scores_of(set, output_));
  }
  leaves_.add(tree, scores, workers);
}

}  // namespace hornbeam::cpu
