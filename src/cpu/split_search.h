#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "backend/passes.h"
#include "cpu/gradients.h"
#include "cpu/panels.h"
#include "cpu/partition.h"
#include "cpu/search_meter.h"
#include "cpu/search_request.h"
#include "cpu/tally.h"

namespace hornbeam::cpu {

// Builds and scans the dense histograms of a batch of nodes in one parallel step. A task takes one
// panel of one request, or a part of its rows, and scans what it has built while that is in cache.
class SplitSearch {
 public:
  SplitSearch(const Kernels& kernels, const Panels& panels, const RowCells& cells,
              const NodeRows& rows, SearchMeter& meter);

  void start_tree(std::span<const int32_t> features);
  // Requests are laid out if there is a layout, and otherwise scanned.
  void run(const TreeSearch& tree, const HistogramLayout* layout, std::span<SearchRequest> requests,
           Workers& workers);

  int64_t histogram_words() const { return panels_.histogram_cells() * words(); }

 private:
  struct Task {
    int32_t request = 0;
    int32_t panel = 0;
    int32_t part = 0;
    int32_t parts = 1;
    int32_t first_partial = 0;  // Where the parts of one request and panel meet.
    int64_t* swept = nullptr;   // Its tally, if a sweep has made that already.
  };
  // A part owns every parts-th shard, but helps with the others' rows once its own are claimed.
  struct alignas(128) Partial {
    Buffer<int64_t> histogram;
    bool has_rows = false;
    std::atomic<int64_t> claimed_rows{0};
    std::atomic<int32_t> unfinished{0};  // In the first part only.
  };
  struct alignas(128) Scratch {
    Buffer<int64_t> tally;
    Buffer<int64_t> histogram;
    std::vector<Finding> best;  // Two for each request.
  };

  int64_t words() const { return cells_.is_wide() ? 2 : 1; }
  int64_t* panel_cells(Histogram* histogram, const PanelView& view) const {
    return histogram == nullptr ? nullptr : histogram->dense.data() + view.first_cell * words();
  }
  int64_t work_of(const SearchRequest& request) const;
  void plan(std::span<const SearchRequest> requests, int threads);
  Buffer<int64_t> empty_tally() const;
  std::span<Task> sweep(std::span<Task> tasks, std::span<const SearchRequest> requests,
                        Workers& workers);
  void run_task(const Task& task, const SearchRequest& request, int worker);
  int64_t* build_part(const Task& task, const SearchRequest& request, Scratch& scratch);
  void tally_claims(const Task& task, int32_t owner, int32_t node, RowTally& tally);
  void cumulate(const PanelView& view, int64_t* tally, int64_t* histogram) const;
  void lay_out(const PanelView& view, const int64_t* histogram, int64_t* laid_out) const;
  void scan(const Task& task, const SearchRequest& request, Scratch& scratch,
            const int64_t* histogram);

  const Kernels& kernels_;
  const Panels& panels_;
  const RowCells& cells_;
  const NodeRows& rows_;
  SearchMeter& meter_;
  TreeSearch tree_;
  const HistogramLayout* layout_ = nullptr;
  std::vector<int32_t> features_;
  std::vector<PanelView> views_;
  int64_t row_work_ = 0;
  int64_t node_work_ = 0;
  std::vector<Scratch> scratch_;
  std::vector<Partial> partials_;
  std::vector<int32_t> order_;
  std::vector<Task> tasks_;
  std::vector<Buffer<int64_t>> swept_;  // Zero between sweeps.
};

}  // namespace hornbeam::cpu
