#include "cpu/split_search.h"

#include <algorithm>
#include <numeric>

#include "base/scratch.h"

namespace hornbeam::cpu {
namespace {

constexpr int64_t kSpareCells = 256 + kCellGroup;
constexpr int64_t kWideWords = 2;
// Work is counted in additions to a tally, which take about a cycle each.
constexpr int64_t kWorkWorthSharing = 8000;
constexpr int64_t kFewestRowsInPart = 1024;
constexpr int64_t kRowsInClaim = 1024;
constexpr int kPartialsPerThread = 16;
constexpr int64_t kMostSweptWords = int64_t{1} << 21;

}  // namespace

SplitSearch::SplitSearch(const Kernels& kernels, const Panels& panels, const RowCells& cells,
                         const NodeRows& rows, SearchMeter& meter)
    : kernels_(kernels), panels_(panels), cells_(cells), rows_(rows), meter_(meter) {}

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
        partials_[partials + part].claimed_rows.store(0, std::memory_order_relaxed);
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

void SplitSearch::run(const TreeSearch& tree, const HistogramLayout* layout,
                      std::span<SearchRequest> requests, Workers& workers) {
  if (views_.empty()) return;
  tree_ = tree;
  layout_ = layout;
  if (std::ssize(scratch_) < workers.size()) {
    scratch_.resize(workers.size());
    partials_ = std::vector<Partial>(scratch_.size() * kPartialsPerThread);
  }
  int64_t work = 0;
  for (const SearchRequest& request : requests) work += work_of(request);
  const int threads = work < kWorkWorthSharing ? 1 : workers.size();
  const bool sweeps = requests.size() > 1 && outgrows_memory(panels_.bytes());
  plan(requests, sweeps ? 1 : threads);
  for (std::span<Task> left = tasks_; !left.empty();) {
    const std::span<Task> tasks = sweeps ? sweep(left, requests, workers) : left;
    workers.run_if(work >= kWorkWorthSharing, std::ssize(tasks), [&](int64_t index, int worker) {
      Scratch& scratch = scratch_[worker];
      if (scratch.best.empty()) scratch.best.resize(2 * requests.size());
      run_task(tasks[index], requests[tasks[index].request], worker);
    });
    left = left.subspan(tasks.size());
  }
  for (Scratch& scratch : scratch_) {
    consider(scratch.best, requests);
    scratch.best.clear();
  }
}

Buffer<int64_t> SplitSearch::empty_tally() const {
  Buffer<int64_t> tally((panels_.tally_cells() + kCellGroup + kSpareCells) * kWideWords);
  std::ranges::fill(tally.span(), 0);
  return tally;
}

// A node's rows touch nearly every page of a panel. If those come from a disk, the nodes must share
// one pass over them. Tallies as many of the tasks as there is room for, and returns those.
std::span<SplitSearch::Task> SplitSearch::sweep(std::span<Task> tasks,
                                                std::span<const SearchRequest> requests,
                                                Workers& workers) {
  const int64_t room = kMostSweptWords / (panels_.tally_cells() * kWideWords);
  tasks = tasks.first(std::min(std::ssize(tasks), std::max<int64_t>(room, workers.size())));
  while (swept_.size() < tasks.size()) swept_.push_back(empty_tally());
  for (size_t index = 0; index < tasks.size(); ++index) tasks[index].swept = swept_[index].data();
  for (int64_t shard = 0; shard < rows_.shards().count(); ++shard) {
    workers.run(std::ssize(tasks), [&](int64_t index, int worker) {
      const SearchMeter::Task timed(meter_, worker);
      const Task& task = tasks[index];
      RowTally tally(views_[task.panel], cells_.cells(), cells_.is_wide(), task.swept);
      tally.add(rows_.shard(shard).listed(requests[task.request].node));
      tally.finish();
    });
  }
  return tasks;
}

void SplitSearch::run_task(const Task& task, const SearchRequest& request, int worker) {
  Scratch& scratch = scratch_[worker];
  if (scratch.tally.empty()) {
    scratch.histogram = Buffer<int64_t>(panels_.panel_cells() * kWideWords);
    scratch.tally = empty_tally();
  }
  const PanelView& view = views_[task.panel];
  SearchMeter::Task timed(meter_, worker);
  int64_t* kept = panel_cells(request.histogram, view);
  int64_t* histogram = kept == nullptr ? scratch.histogram.data() : kept;
  if (task.swept != nullptr) {
    cumulate(view, task.swept, histogram);
  } else if (task.parts == 1) {
    RowTally tally(view, cells_.cells(), cells_.is_wide(), scratch.tally.data());
    for (int64_t shard = 0; shard < rows_.shards().count(); ++shard) {
      tally.add(rows_.shard(shard).listed(request.node));
    }
    tally.finish();
    cumulate(view, scratch.tally.data(), histogram);
  } else {
    histogram = build_part(task, request, scratch);
    if (histogram == nullptr) return;
    if (kept != nullptr) std::copy_n(histogram, view.cells * words(), kept);
  }
  if (layout_ != nullptr) return lay_out(view, histogram, request.laid_out);
  timed.start_scan();
  scan(task, request, scratch, histogram);
}

// The last part to finish adds them all up and returns the sum. The others return null.
int64_t* SplitSearch::build_part(const Task& task, const SearchRequest& request, Scratch& scratch) {
  const PanelView& view = views_[task.panel];
  const std::span<Partial> partials(&partials_[task.first_partial], task.parts);
  RowTally tally(view, cells_.cells(), cells_.is_wide(), scratch.tally.data());
  for (int32_t step = 0; step < task.parts; ++step) {
    tally_claims(task, (task.part + step) % task.parts, request.node, tally);
  }
  Partial& own = partials[task.part];
  own.has_rows = tally.finish();
  if (own.has_rows) {
    if (own.histogram.empty()) own.histogram = Buffer<int64_t>(panels_.panel_cells() * kWideWords);
    cumulate(view, scratch.tally.data(), own.histogram.data());
  }
  if (partials[0].unfinished.fetch_sub(1, std::memory_order_acq_rel) != 1) return nullptr;
  int64_t* sum = nullptr;
  for (int32_t step = 0; step < task.parts; ++step) {
    Partial& part = partials[(task.part + step) % task.parts];
    if (!part.has_rows) continue;
    if (sum == nullptr) {
      sum = part.histogram.data();
    } else {
      kernels_.add_words(part.histogram.data(), view.cells * words(), sum);
    }
  }
  return sum;
}

// Claims runs of one part's rows until there are none.
void SplitSearch::tally_claims(const Task& task, int32_t owner, int32_t node, RowTally& tally) {
  std::atomic<int64_t>& claimed = partials_[task.first_partial + owner].claimed_rows;
  int64_t shard = owner;
  int64_t shard_start = 0;
  while (shard < rows_.shards().count()) {
    int64_t begin = claimed.fetch_add(kRowsInClaim, std::memory_order_relaxed);
    const int64_t end = begin + kRowsInClaim;
    while (begin < end && shard < rows_.shards().count()) {
      const auto rows = rows_.shard(shard).listed(node);
      const int64_t stop = std::min(end, shard_start + std::ssize(rows));
      if (begin < stop) {
        tally.add(rows.subspan(begin - shard_start, stop - begin));
        begin = stop;
      } else {
        shard_start += std::ssize(rows);
        shard += task.parts;
      }
    }
  }
}

void SplitSearch::cumulate(const PanelView& view, int64_t* tally, int64_t* histogram) const {
  kernels_.cumulate(view.digits.data(), static_cast<int32_t>(view.digits.size()),
                    view.features.data(), cells_.is_wide(), tally,
                    tally + (panels_.tally_cells() + kCellGroup) * words(), histogram);
}

void SplitSearch::lay_out(const PanelView& view, const int64_t* histogram,
                          int64_t* laid_out) const {
  for (const HistogramFeature& own : view.features) {
    std::copy_n(histogram + own.histogram_cell * words(),
                round_up(own.value_bins, kCellGroup) * words(),
                laid_out + layout_->first_cell(own.feature) * words());
  }
}

void SplitSearch::scan(const Task& task, const SearchRequest& request, Scratch& scratch,
                       const int64_t* histogram) {
  const PanelView& view = views_[task.panel];
  Finding* best = &scratch.best[2 * static_cast<size_t>(task.request)];
  kernels_.search({tree_, view.features.data(), static_cast<int32_t>(view.features.size()),
                   histogram, panel_cells(request.parent, view), &request.own, &request.sibling,
                   best, best + 1});
}

}  // namespace hornbeam::cpu
