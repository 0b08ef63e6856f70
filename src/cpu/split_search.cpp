#include "cpu/split_search.h"

#include <algorithm>
#include <numeric>

#include "cpu/tally.h"

namespace hornbeam::cpu {
namespace {

constexpr int64_t kSpareCells = 256 + kCellGroup;
constexpr int64_t kWideWords = 2;
// Work is counted in additions to a tally, which take about a cycle each.
constexpr int64_t kWorkWorthSharing = 8000;
constexpr int64_t kFewestRowsInPart = 1024;
constexpr int kPartialsPerThread = 16;

}  // namespace

SplitSearch::SplitSearch(const Kernels& kernels, const Panels& panels, const RowCells& cells,
                         const NodeRows& rows, int threads)
    : kernels_(kernels),
      panels_(panels),
      cells_(cells),
      rows_(rows),
      scratch_(threads),
      partials_(static_cast<size_t>(threads) * kPartialsPerThread) {}

void SplitSearch::start_tree(std::span<const int32_t> features) {
  if (std::ranges::equal(features, features_)) return;
  views_ = panels_.view(features);
  features_.assign(features.begin(), features.end());
  row_work_ = 0;
  node_work_ = 0;
  for (const PanelView& view : views_) {
    row_work_ += view.width;
    node_work_ += 2 * view.cells + 256 * int64_t{view.width};
  }
}

int64_t SplitSearch::work_of(const SearchRequest& request) const {
  return request.rows * row_work_ + node_work_;
}

// Large requests come first, and those too large for one task a panel are divided by shard.
void SplitSearch::plan(std::span<const SearchRequest> requests, int threads) {
  order_.resize(requests.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, std::greater(), [&](int32_t index) { return requests[index].rows; });
  double total_work = 0;
  for (const SearchRequest& request : requests) total_work += static_cast<double>(work_of(request));

  const auto panels = static_cast<int32_t>(views_.size());
  tasks_.clear();
  int32_t partials = 0;
  size_t divided = 0;
  for (; divided < order_.size() && threads > 1 && panels % threads != 0; ++divided) {
    const SearchRequest& request = requests[order_[divided]];
    const double share = static_cast<double>(work_of(request)) / total_work / panels;
    const auto parts =
        static_cast<int32_t>(std::min({static_cast<int64_t>(share * 8 * threads), int64_t{threads},
                                       rows_.shards().count(), request.rows / kFewestRowsInPart}));
    if (parts < 2 || partials + parts * panels > std::ssize(partials_)) break;
    for (int32_t panel = 0; panel < panels; ++panel, partials += parts) {
      partials_[partials].unfinished.store(parts, std::memory_order_relaxed);
      for (int32_t part = 0; part < parts; ++part) {
        tasks_.push_back({order_[divided], panel, part, parts, partials});
      }
    }
  }
  // A thread stays with one panel from request to request, while its codes are in cache.
  for (int32_t first = 0; first < panels; first += threads) {
    for (size_t rank = divided; rank < order_.size(); ++rank) {
      for (int32_t panel = first; panel < std::min(panels, first + threads); ++panel) {
        tasks_.push_back({order_[rank], panel});
      }
    }
  }
}

void SplitSearch::run(std::span<SearchRequest> requests, Workers& workers) {
  int64_t work = 0;
  for (const SearchRequest& request : requests) work += work_of(request);
  const int threads = work < kWorkWorthSharing ? 1 : workers.size();
  plan(requests, threads);
  const auto run_one = [&](int64_t index, int worker) {
    Scratch& scratch = scratch_[worker];
    if (scratch.best.empty()) scratch.best.resize(2 * requests.size());
    run_task(tasks_[index], requests[tasks_[index].request], scratch);
  };
  if (threads > 1) {
    workers.run(std::ssize(tasks_), run_one);
  } else {
    for (int64_t index = 0; index < std::ssize(tasks_); ++index) {
      if (work >= kWorkWorthSharing) workers.check_interrupt();
      run_one(index, 0);
    }
  }
  for (Scratch& scratch : scratch_) {
    for (size_t index = 0; index < scratch.best.size(); ++index) {
      SearchRequest& request = requests[index / 2];
      Split& best = index % 2 == 0 ? request.own.best : request.sibling.best;
      if (is_better(scratch.best[index], best)) best = scratch.best[index];
    }
    scratch.best.clear();
  }
}

void SplitSearch::run_task(const Task& task, const SearchRequest& request, Scratch& scratch) {
  if (scratch.tally.empty()) {
    scratch.histogram = Buffer<int64_t>(panels_.panel_cells() * kWideWords);
    scratch.tally =
        Buffer<int64_t>((panels_.tally_cells() + kCellGroup + kSpareCells) * kWideWords);
    std::ranges::fill(scratch.tally.span(), 0);
  }
  const PanelView& view = views_[task.panel];
  int64_t* histogram = request.histogram == nullptr ? scratch.histogram.data()
                                                    : request.histogram + view.first_cell * words();
  if (task.parts == 1) {
    build(task, request, scratch, histogram);
  } else {
    // The last part to finish adds them all up. Sums over a cluster's workers belong here too.
    Partial* partials = &partials_[task.first_partial];
    Buffer<int64_t>& own = partials[task.part].histogram;
    if (own.empty()) own = Buffer<int64_t>(panels_.panel_cells() * kWideWords);
    build(task, request, scratch, own.data());
    if (partials[0].unfinished.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    if (request.histogram == nullptr) {
      histogram = own.data();
    } else {
      std::copy_n(own.data(), view.cells * words(), histogram);
    }
    for (int32_t part = 0; part < task.parts; ++part) {
      if (part == task.part) continue;
      kernels_.add_words(partials[part].histogram.data(), view.cells * words(), histogram);
    }
  }
  scan(task, request, scratch, histogram);
}

void SplitSearch::build(const Task& task, const SearchRequest& request, Scratch& scratch,
                        int64_t* histogram) {
  const PanelView& view = views_[task.panel];
  const bool wide = cells_.rules().wide;
  int64_t* tally = scratch.tally.data();
  for (int64_t shard = task.part; shard < rows_.shards().count(); shard += task.parts) {
    tally_rows(view, rows_.shard(shard).listed(request.node), cells_.cells(), wide, tally);
  }
  kernels_.cumulate(view.digits.data(), static_cast<int32_t>(view.digits.size()),
                    view.features.data(), wide, tally,
                    tally + (panels_.tally_cells() + kCellGroup) * words(), histogram);
}

void SplitSearch::scan(const Task& task, const SearchRequest& request, Scratch& scratch,
                       const int64_t* histogram) {
  const PanelView& view = views_[task.panel];
  Split* best = &scratch.best[2 * static_cast<size_t>(task.request)];
  SearchJob job{view.features.data(),
                static_cast<int32_t>(view.features.size()),
                cells_.rules(),
                histogram,
                request.parent == nullptr ? nullptr : request.parent + view.first_cell * words(),
                {request.own.wanted, request.own.total, best[0]},
                {request.sibling.wanted, request.sibling.total, best[1]}};
  kernels_.search(job);
  best[0] = job.built_node.best;
  best[1] = job.sibling.best;
}

}  // namespace hornbeam::cpu
