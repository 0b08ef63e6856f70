#pragma once

#include <span>
#include <vector>

#include "backend/passes.h"
#include "cpu/gradients.h"
#include "cpu/partition.h"
#include "cpu/search_meter.h"
#include "cpu/search_request.h"
#include "cpu/strips.h"

namespace hornbeam::cpu {

// SplitSearch for sparse features. A histogram lists only the cells that have rows, so a node costs
// time and memory in proportion to its stored values, however many features there are.
class SparseSearch {
 public:
  SparseSearch(const Kernels& kernels, const BinnedMatrix& bins, std::span<const Strip> strips,
               const RowCells& cells, const NodeRows& rows, SearchMeter& meter);

  void start_tree();
  // Improves on the findings that the requests already hold or, with a layout, lays them out.
  void run(const TreeSearch& tree, const HistogramLayout* layout, std::span<SearchRequest> requests,
           Workers& workers);
  // False once a tree's lists have taken several times the memory of the root's.
  bool may_keep_more() const;

 private:
  struct alignas(128) Scratch {
    Buffer<int64_t> tally;      // Zero between tasks.
    Buffer<uint64_t> touched;   // A bit for each cell; zero between tasks.
    Buffer<int64_t> histogram;  // One feature's, as dense features have it.
    // Lists are cut from these, one after another.
    std::vector<Buffer<int64_t>> blocks;
    size_t block = 0;
    int64_t used_words = 0;
  };

  template <class Cell>
  void run_task(const TreeSearch& tree, const SearchRequest& request, size_t strip, int worker,
                Finding* best);
  template <class Cell>
  void lay_out(const Strip& strip, const CellList& list, const SearchRequest& request) const;
  template <class Cell>
  CellList build(const Strip& strip, const SearchRequest& request, Scratch& scratch) const;
  template <class Cell, bool kMarks>
  void tally_rows(const Strip& strip, int32_t node, Scratch& scratch) const;
  template <class Cell, bool kBackwards>
  void sweep(const TreeSearch& tree, const Strip& strip, const CellList& list,
             const NodeSearch& node, Scratch& scratch, Finding& best) const;
  template <class Cell>
  void scan(const TreeSearch& tree, const Strip& strip, const CellList& list,
            const NodeSearch& node, Scratch& scratch, Finding& best) const;
  template <class Cell>
  void search_feature(const TreeSearch& tree, const Strip& strip, const CellList& list,
                      int64_t index, const NodeSearch& node, Scratch& scratch, Finding& best) const;

  const Kernels& kernels_;
  const BinnedMatrix& bins_;
  std::span<const Strip> strips_;
  const RowCells& cells_;
  const NodeRows& rows_;
  SearchMeter& meter_;
  const HistogramLayout* layout_ = nullptr;
  int64_t most_cells_ = 0;
  int64_t all_cells_ = 0;
  int64_t all_entries_ = 0;
  int64_t block_words_ = 0;
  std::vector<Scratch> scratch_;
  std::vector<Finding> findings_;  // Two for each task.
};

}  // namespace hornbeam::cpu
